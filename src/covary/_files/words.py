"""Words that mean missing, and how many other words a column of numbers or dates may hold."""

from collections.abc import Callable, Collection
from typing import TypeVar

Fact = TypeVar("Fact")

SPREADSHEET_ERRORS = frozenset(
    {"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!"}
    | {"#NV", "#WERT!", "#BEZUG!", "#ZAHL!", "#N/D", "#N/B", "#VALEUR!", "#¡DIV/0!", "#Н/Д"}
)
# Exact spellings only: among categories, "Na", "Nan", "none" and "unknown" are real levels.
MISSING_AMONG_LEVELS = SPREADSHEET_ERRORS | frozenset(
    {"", "NA", "N/A", "n/a", "N/a", "n.a.", "N.A.", "<NA>", "NaN", "nan", "NaT", "?"}
    | {"NULL", "null", "Null", "(null)", r"\N"}
)
DASHES = frozenset({"-", "--", "---", "–", "—", ".", "..", "...", "…"})
_MISSING_AMONG_VALUES = frozenset(
    {word.casefold() for word in MISSING_AMONG_LEVELS | DASHES}
    | {"none", "nil", "missing", "unknown", "undefined", "-nan", "n.d.", "n/d", "k.a.", "??", "н/д"}
)

STRAY_SHARE = 0.05
FEWEST_STRAYS_ALLOWED = 2
MOST_STRAYS_ALLOWED = 1000
MOST_OPENING_WORDS = 30


def means_missing(text: str) -> bool:
    """Whether a text means missing in a column of numbers or dates."""
    return text.strip().casefold() in _MISSING_AMONG_VALUES


def strays_allowed(distinct: int) -> int:
    return min(MOST_STRAYS_ALLOWED, max(FEWEST_STRAYS_ALLOWED, int(STRAY_SHARE * distinct)))


def recognise(
    texts: Collection[str], fact_of: Callable[[str], Fact | None], allowed: int
) -> tuple[dict[str, Fact], int]:
    """What `fact_of` makes of each text, and the number of stray words, missing ones aside.

    Nothing is recognised once there are more strays than allowed, or many before the first value,
    so a column of words costs little.
    """
    facts, strays = {}, 0
    for text in texts:
        if (fact := fact_of(text)) is not None:
            facts[text] = fact
        elif not means_missing(text):
            strays += 1
            if strays > allowed or (
                not facts and strays > MOST_OPENING_WORDS and allowed < len(texts)
            ):
                return {}, strays
    return facts, strays
