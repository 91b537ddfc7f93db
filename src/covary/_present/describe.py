"""Each kind of result's title and printout."""

from covary._present.block_test import EXPLANATION, describe_test
from covary._present.chi2 import describe_chi2_test
from covary._present.explain import describe_explanation
from covary._present.printout import Printout
from covary._present.scan import SHOWN_PAIRS, describe_scan
from covary._present.selection import describe_selection
from covary._results.block_test import BlockTest
from covary._results.chi2 import Chi2Result
from covary._results.explain import ExplainResult
from covary._results.scan import ScanResult
from covary._results.selection import SelectionResult
from covary._results.shown import Shown


def describe(result: Shown, most_pairs: int = SHOWN_PAIRS) -> tuple[str, Printout]:
    match result:
        case ScanResult():
            return "Dependence between columns", describe_scan(result, most_pairs)
        case Chi2Result():
            return "Pearson's χ² test", describe_chi2_test(result)
        case BlockTest():
            return "Dependence between two blocks", describe_test(result)
        case ExplainResult():
            return EXPLANATION, describe_explanation(result)
        case SelectionResult():
            return "Chosen features", describe_selection(result)
    raise TypeError(type(result))
