"""Which columns of a table depend on each other, how, and is it real?"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from covary._api.chi2 import chi2_test as chi2_test
    from covary._api.explain import explain_hsic as explain_hsic
    from covary._api.hsic import hsic_test as hsic_test
    from covary._api.independence import independence_test as independence_test
    from covary._api.scan import scan as scan
    from covary._api.select import select as select
    from covary._errors import InputError as InputError
    from covary._files.options import ReadOptions as ReadOptions
    from covary._results.chi2 import Chi2Result as Chi2Result
    from covary._results.explain import ExplainResult as ExplainResult
    from covary._results.hsic import HsicResult as HsicResult
    from covary._results.independence import IndependenceResult as IndependenceResult
    from covary._results.scan import ScanResult as ScanResult
    from covary._results.selection import SelectionResult as SelectionResult
    from covary._select.redundant import RedundantSet as RedundantSet

__version__ = "0.1.0"

# Names load on first use, so that `import covary` and `covary --help` are instant.
_HOMES = {
    "Chi2Result": "_results.chi2",
    "ExplainResult": "_results.explain",
    "HsicResult": "_results.hsic",
    "IndependenceResult": "_results.independence",
    "InputError": "_errors",
    "ReadOptions": "_files.options",
    "RedundantSet": "_select.redundant",
    "ScanResult": "_results.scan",
    "SelectionResult": "_results.selection",
    "chi2_test": "_api.chi2",
    "explain_hsic": "_api.explain",
    "hsic_test": "_api.hsic",
    "independence_test": "_api.independence",
    "scan": "_api.scan",
    "select": "_api.select",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'covary' has no attribute {name!r}")
    return getattr(import_module(f"covary.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted([*__all__, "__version__"])
