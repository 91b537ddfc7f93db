"""Numbers written as text: decimal marks, thousands separators, currency and percent signs."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import polars as pl

from covary._errors import InputError
from covary._files.measures import measure_pattern, shared_measure
from covary._files.readings import Convention, Reading
from covary._files.wording import quoted
from covary._files.words import recognise, strays_allowed, unquoted, unquoted_cells

# "1, 2, 3, 4+" is a scale whose last step is a word, not numbers with a stray.
MOST_STEPS_OF_A_SCALE = 10
MOST_DIGITS_OF_AN_INTEGER = 18
LONGEST_NUMBER = 400

_OTHER_MARK = {".": ",", ",": "."}
_MARK_NAMES = {".": "point", ",": "comma"}
_LOOKALIKES = dict(
    zip("０１２３４５６７８９．，％＋－−–’\xa0\u202f\u2009", "0123456789.,%+---'   ", strict=True)
)
_TO_ASCII = str.maketrans(_LOOKALIKES)
_CODES = (
    "USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|HUF|RUB|BRL|MXN|ZAR|TRY|KRW|"
    r"kr\.?|zł|Kč|Ft|lei|Fr\.|Rs\.?|Rp|TL|руб\.?|грн\.?"
)
_UNIT = re.compile(rf"(?:US|AU|CA|NZ|HK|[ACRS])?\$|[%£¥￥₠-₿฿円元]|(?:{_CODES})(?= |\)?$)")
_SURELY_PLAIN = re.compile(r"-?[0-9]+(\.(?:[0-9]{1,2}|[0-9]{4,}))?")
_PLAIN = re.compile(r"[-+]?(?:[0-9]*[.,]?[0-9]*(?:[eE][-+]?[0-9]+)?|(?i:inf|infinity))")
# No sign of a currency has four letters, so most words are turned down at a glance.
_LIKELY = re.compile(r"(?![a-z]{4}(?<!infi)).*?(?:\d|inf|- *$)", re.IGNORECASE | re.DOTALL)


@cache  # Plain numbers never need it, and compiling it is a good part of the start-up.
def _grammar(decimal: str) -> re.Pattern[str]:
    """A number without its unit, in the syntax that Python and Polars share."""
    group = _OTHER_MARK[decimal]
    western = rf"[1-9][0-9]{{0,2}}(?:[{group}' ][0-9]{{3}})+"
    indian = rf"[1-9][0-9]?(?:[{group}][0-9]{{2}})+[{group}][0-9]{{3}}"
    whole, fraction = rf"(?:[0-9]+|{western}|{indian})", rf"[{decimal}][0-9]+"
    size = rf"(?:{whole}(?:{fraction}|[{decimal}])?|{fraction})(?:[eE][-+]?[0-9]+)?"
    signed = rf"(?:[-+] *)?(?:{size}|(?i:inf|infinity))"
    return re.compile(rf"^ *(?:{signed}|\( *{size} *\)|{whole}{fraction} *-) *$")


class _Spelling(NamedTuple):
    fits: str  # The decimal marks under which the text is a number.
    bare: str  # The text without its unit.
    unit: str
    plain: bool


@dataclass(frozen=True, kw_only=True)
class NumberReading(Reading):
    decimal: str = "."
    whole: bool = False
    plain: bool = True
    units: tuple[str, ...] = ()
    in_quotes: bool = False
    measure: str | None = None
    zero_padded: bool = False
    # Every value so far is like 1.200, and one without a point would make the column ambiguous.
    needs_point: bool = False

    def parse(self, cells: pl.Expr) -> pl.Expr:
        if self.in_quotes:
            cells = unquoted_cells(cells)
        if self.measure:
            cells, pattern = cells.str.strip_chars(), measure_pattern(self.measure)
            cells = cells.str.extract(pattern).fill_null(cells.str.extract(pattern, 2))
        if not self.plain:
            cells = self._undressed(cells)
        elif self.decimal == ",":
            cells = cells.str.replace_many({",": ".", ".": ","})
        if self.needs_point:
            cells = pl.when(cells.str.contains(".", literal=True) | (cells == "0")).then(cells)
        if not self.whole:
            return cells.cast(pl.Float64, strict=False).fill_nan(None)
        integers = cells.cast(pl.Int64, strict=False)
        if self.zero_padded or not self.plain:
            return integers
        # A leading zero would make the column one of codes.
        return pl.when(~cells.str.starts_with("0") | (cells == "0")).then(integers)

    def _undressed(self, cells: pl.Expr) -> pl.Expr:
        text = cells.str.strip_chars().str.replace_many(_LOOKALIKES)
        if self.units:
            unit = "|".join(map(pl.escape_regex, sorted(self.units, key=len, reverse=True)))
            text = text.str.replace(rf"^(?:{unit}) *-$|^- *(?:{unit})$", "0").str.replace(unit, " ")
        dress = dict.fromkeys(f"{_OTHER_MARK[self.decimal]}' )", "") | {self.decimal: ".", "(": "-"}
        number = text.str.replace_many(dress).str.replace(r"^(.*)-$", "-${1}")
        return pl.when(text.str.contains(_grammar(self.decimal).pattern)).then(number)


@dataclass(frozen=True, kw_only=True)
class Codes(Reading):
    """Digits that name things, such as postcodes. They stay text."""

    firm: bool = False


def is_number(text: str) -> bool:
    return _spelling(text) is not None


def proven_decimals(texts: Collection[str]) -> set[str]:
    """The decimal marks that the values of a column prove, if it is numbers."""
    _, spellings, _ = _recognise(texts, strays_allowed(len(texts)))
    return set(_proofs(spellings))


def decide_numbers(
    texts: Collection[str], convention: Convention, declared: bool = False
) -> NumberReading | Codes | None:
    """The reading of a column with these distinct texts, `declared` numeric or not."""
    allowed = len(texts) if declared else strays_allowed(len(texts))
    measure, spellings, strays = _recognise(texts, allowed)
    if not spellings or (strays and not declared and _is_scale(spellings.values(), measure)):
        return None
    if not declared and (reason := _why_codes(spellings.values())):
        return Codes(notes=(f"as categories, because of {reason} (--types overrides)",))
    units = _units(spellings, declared)
    proofs = _proofs(spellings)
    decimal = _decimal(spellings, proofs, convention)
    fitting = [spelling for spelling in spellings.values() if decimal in spelling.fits]
    grouped = any(_OTHER_MARK[decimal] in spelling.bare for spelling in fitting)
    whole = all(_is_integer(spelling.bare, decimal) for spelling in fitting)
    plain = not grouped and all(spelling.plain for spelling in fitting)
    unmarked = not any(mark in s.bare for s in fitting for mark in ".,")
    in_quotes = any(unquoted(text) != text.strip() for text in spellings)
    settled = bool(proofs) or (not unmarked and convention.settle() == decimal)
    in_doubt = not (proofs or unmarked or convention.chosen) and _marks_matter(spellings)
    return NumberReading(
        decimal=decimal,
        whole=whole,
        plain=plain,
        units=units,
        in_quotes=in_quotes,
        measure=measure,
        zero_padded=declared,
        needs_point=plain and not (settled or unmarked),
        firm="%" not in units and (settled or (plain and (whole or not unmarked))),
        notes=(*_dress_notes(in_quotes, measure, units), *_mark_notes(decimal, grouped, in_doubt)),
    )


def _recognise(
    texts: Collection[str], allowed: int
) -> tuple[str | None, dict[str, _Spelling], int]:
    """The unit of measure, the texts that are numbers in it, and the count of the others."""
    spellings, strays = recognise(texts, _spelling, allowed)
    if not strays or not (measure := shared_measure(texts, is_number)):
        return None, spellings, strays
    pattern = re.compile(measure_pattern(measure))

    def measured(text: str) -> _Spelling | None:
        match = pattern.match(unquoted(text))
        return _spelling(match[1] or match[2]) if match else None

    return measure, *recognise(texts, measured, allowed)


def _spelling(text: str) -> _Spelling | None:
    if len(text) > LONGEST_NUMBER:
        return None
    if match := _SURELY_PLAIN.fullmatch(text):
        return _Spelling("." if match[1] else ".,", text, "", True)
    if not _LIKELY.match(text):
        return None
    if (inner := unquoted(text)) != text.strip():
        return _spelling(inner) if inner == unquoted(inner) else None
    bare, unit = inner.translate(_TO_ASCII), ""
    if match := _UNIT.search(bare):
        bare, unit = f"{bare[: match.start()]} {bare[match.end() :]}".strip(), match[0]
        if bare == "-":  # Excel's accounting format writes zero as "$ -".
            bare = "0"
    fits = "".join(decimal for decimal in _OTHER_MARK if _grammar(decimal).match(bare))
    return _Spelling(fits, bare, unit, bool(_PLAIN.fullmatch(text))) if fits else None


def _is_scale(spellings: Collection[_Spelling], measure: str | None) -> bool:
    fractions = sum(len(spelling.fits) == 1 for spelling in spellings) > len(spellings) / 2 > 1
    return len(spellings) <= MOST_STEPS_OF_A_SCALE and (bool(measure) or not fractions)


def _why_codes(spellings: Collection[_Spelling]) -> str | None:
    if not all(
        spelling.bare.lstrip("+-").isdigit() and not spelling.unit for spelling in spellings
    ):
        return None
    if any(len(spelling.bare) > 1 and spelling.bare[0] == "0" for spelling in spellings):
        return "leading zeros"
    if any(
        len(spelling.bare) > 19 and abs(float(spelling.bare)) >= 2**63 for spelling in spellings
    ):
        return "more digits than a number holds"
    return None


def _is_integer(bare: str, decimal: str) -> bool:
    digits = bare if bare.isdigit() else re.sub(rf"[-+() '{_OTHER_MARK[decimal]}]", "", bare)
    return digits.isdigit() and (len(digits) <= MOST_DIGITS_OF_AN_INTEGER or float(digits) < 2**63)


def _units(spellings: dict[str, _Spelling], declared: bool) -> tuple[str, ...]:
    examples = {spelling.unit: text for text, spelling in spellings.items() if spelling.unit}
    units = tuple(sorted(examples))
    if "%" in examples:  # Beside 12%, a bare 0.5 may be 0.5% or 50%.
        for text, spelling in spellings.items():
            if not spelling.unit and spelling.bare.strip("0.,"):
                examples.setdefault("", text)
    if len(examples) > 1 and not declared:
        first, second, *_ = map(quoted, examples.values())
        raise InputError(
            f"mixes units, as in {first} and {second}. Pass --types to make it numeric, "
            "which ignores the signs, or categorical."
        )
    return units


def _proofs(spellings: dict[str, _Spelling]) -> dict[str, str]:
    """For each decimal mark, a text that is a number under it alone."""
    return {spelling.fits: text for text, spelling in spellings.items() if len(spelling.fits) == 1}


def _decimal(
    spellings: dict[str, _Spelling], proofs: dict[str, str], convention: Convention
) -> str:
    if len(proofs) == 1:
        return next(iter(proofs))
    if proofs:
        if convention.chosen:
            return convention.chosen
        raise InputError(
            f"mixes decimal points and commas, as in {quoted(proofs['.'])} and "
            f"{quoted(proofs[','])}. Mend the file, or pass --decimal to keep one kind."
        )
    marked = {mark: text for text, s in spellings.items() for mark in ".," if mark in s.bare}
    if not marked:
        return "."
    if decimal := convention.settle():
        return decimal
    mark, example = next(iter(marked.items()))
    if not _marks_matter(spellings):
        return "."
    raise InputError(
        f"holds {quoted(example)}, where the {_MARK_NAMES[mark]} may mark decimals or thousands. "
        f"Pass --decimal '{mark}' for decimals, or --decimal '{_OTHER_MARK[mark]}' for thousands."
    )


def _marks_matter(spellings: dict[str, _Spelling]) -> bool:
    """If every value has the same mark, its two readings differ only as units do, by 1,000."""
    sizes = [spelling.bare for spelling in spellings.values() if spelling.bare != "0"]
    return not any(all(mark in size for size in sizes) for mark in ".,")


def _dress_notes(in_quotes: bool, measure: str | None, units: Sequence[str]) -> list[str]:
    notes = ["as numbers, without their quotes (--types overrides)"] * in_quotes
    notes += [f"as numbers, without {quoted(measure)} (--types overrides)"] if measure else []
    return notes + [f"without the sign {quoted(unit)}" for unit in units]


def _mark_notes(decimal: str, grouped: bool, in_doubt: bool) -> list[str]:
    doubt = " (--decimal overrides)" if in_doubt else ""
    if grouped:
        return [f"with a {_MARK_NAMES[_OTHER_MARK[decimal]]} between thousands{doubt}"]
    return [f"with a decimal {_MARK_NAMES[decimal]}{doubt}"] if decimal == "," or in_doubt else []
