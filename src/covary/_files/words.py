"""Quotes around a text, words that mean missing, and how many other words values may be among."""

import re
from collections.abc import Callable, Collection
from typing import TypeVar

import polars as pl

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

# 'text', "text", and the ="007" and '007 that keep a spreadsheet from reading a number.
_QUOTED = re.compile(r"""^(?:'(.*)'|=?"([^"]*)"|'([-+\d][^']*))$""")


def unquoted(text: str) -> str:
    """Without the spaces and the quotes around it."""
    bare = text.strip()
    return _QUOTED.sub(r"\1\2\3", bare).strip() if bare.startswith(("'", '"', "=")) else bare


def unquoted_cells(cells: pl.Expr) -> pl.Expr:
    return cells.str.strip_chars().str.replace(_QUOTED.pattern, "${1}${2}${3}").str.strip_chars()


def means_missing(text: str) -> bool:
    """Whether a text means missing in a column of numbers or dates."""
    return unquoted(text).casefold() in _MISSING_AMONG_VALUES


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
