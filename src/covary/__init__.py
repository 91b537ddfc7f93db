"""Which columns of a table depend on each other, how, and is it real?"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from covary._errors import InputError as InputError

__version__ = "0.1.0"

# Names load on first use, so that `import covary` and `covary --help` are instant.
_HOMES = {
    "InputError": "_errors",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'covary' has no attribute {name!r}")
    return getattr(import_module(f"covary.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted([*__all__, "__version__"])
