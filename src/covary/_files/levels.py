"""Columns of words: which spellings are one level, which mean missing, and which are booleans."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from unicodedata import normalize

import polars as pl

from covary._files.options import ReadOptions
from covary._files.readings import Reading
from covary._files.texts import Texts
from covary._files.words import DASHES, MISSING_AMONG_LEVELS, unquoted

MOST_COUNTRY_CODES = 300
COUNTRY_CODE_SHARE = 0.9
MOST_BOOLEAN_SPELLINGS = 24
MIXED_CASE_WEIGHT = 5

_CASE_NOTE = "with levels that differ only by case as one (--keep-case keeps them apart)"
_TRUE_AND_FALSE = (
    "true/false t/f yes/no y/n wahr/falsch ja/nein vrai/faux oui/non verdadero/falso sí/no "
    "vero/falso verdadeiro/falso sim/não waar/onwaar ja/nee prawda/fałsz истина/ложь да/нет"
)
_BOOLEAN_PAIRS = [tuple(pair.split("/")) for pair in _TRUE_AND_FALSE.split()]
_TRUTH = {word: word == pair[0] for pair in _BOOLEAN_PAIRS for word in pair}
# ISO 3166-1, then the continents and sales regions among which NA is North America.
_PLACE_CODES = """
AD AE AF AG AI AL AM AO AQ AR AS AT AU AW AX AZ BA BB BD BE BF BG BH BI BJ BL BM BN BO BQ BR BS BT
BV BW BY BZ CA CC CD CF CG CH CI CK CL CM CN CO CR CU CV CW CX CY CZ DE DJ DK DM DO DZ EC EE EG EH
ER ES ET FI FJ FK FM FO FR GA GB GD GE GF GG GH GI GL GM GN GP GQ GR GS GT GU GW GY HK HM HN HR HT
HU ID IE IL IM IN IO IQ IR IS IT JE JM JO JP KE KG KH KI KM KN KP KR KW KY KZ LA LB LC LI LK LR LS
LT LU LV LY MA MC MD ME MF MG MH MK ML MM MN MO MP MQ MR MS MT MU MV MW MX MY MZ NA NC NE NF NG NI
NL NO NP NR NU NZ OM PA PE PF PG PH PK PL PM PN PR PS PT PW PY QA RE RO RS RU RW SA SB SC SD SE SG
SH SI SJ SK SL SM SN SO SR SS ST SV SX SY SZ TC TD TF TG TH TJ TK TL TM TN TO TR TT TV TW TZ UA UG
UM US UY UZ VA VC VE VG VI VN VU WF WS YE YT ZA ZM ZW
UK XK EU OC AN AP APAC APJ EMEA LATAM MEA MENA ROW
"""


@dataclass(frozen=True, kw_only=True)
class LevelReading(Reading):
    """Each spelling that is not its own level, with that level: None where it means missing."""

    respellings: tuple[tuple[str, str | None], ...] = ()
    # For a column with too many spellings to list, these apply to every cell first.
    trimmed: bool = False
    lowered: bool = False

    def parse(self, cells: pl.Expr) -> pl.Expr:
        cells = cells.str.strip_chars() if self.trimmed else cells
        cells = cells.replace(dict(self.respellings)) if self.respellings else cells
        return cells.str.to_lowercase() if self.lowered else cells


@dataclass(frozen=True, kw_only=True)
class BooleanReading(Reading):
    truths: tuple[tuple[str, bool], ...]

    def parse(self, cells: pl.Expr) -> pl.Expr:
        return cells.replace_strict(dict(self.truths), default=None, return_dtype=pl.Boolean)


def decide_booleans(texts: Collection[str], options: ReadOptions) -> BooleanReading | None:
    if len(texts) > MOST_BOOLEAN_SPELLINGS:
        return None
    missing = _missing_words(texts, options)
    if any(text.strip() in ("True", "False") for text in texts):
        missing |= {"None"}
    words = {text: unquoted(text).casefold() for text in texts if unquoted(text) not in missing}
    found = set(words.values())
    # One whole pair must be there: "F" and "N" alone could stand for anything.
    if not found <= _TRUTH.keys() or not any(found >= set(pair) for pair in _BOOLEAN_PAIRS):
        return None
    if {"t", "f", "n"} <= found and "y" not in found:
        return None
    if options.keep_case and len(found) < len({text.strip() for text in words}):
        return None
    return BooleanReading(truths=tuple((text, _TRUTH[word]) for text, word in words.items()))


def decide_levels(found: Texts, options: ReadOptions) -> LevelReading:
    """One level for the spellings that differ only by case, outer spaces or typography."""
    texts = found.counts
    missing = _missing_words(texts, options)
    gaps = missing.union(f"'{word}'" for word in missing)
    if not found.complete:
        bare = found.texts.str.strip_chars().unique()
        lowered = not options.keep_case and bare.str.to_lowercase().n_unique() < len(bare)
        lost = tuple((word, None) for word in bare.filter(bare.is_in(sorted(gaps))).sort())
        return LevelReading(
            respellings=lost, trimmed=True, lowered=lowered, notes=(_CASE_NOTE,) * lowered
        )
    tidied = [normalize("NFC", text.strip("\0").strip()) for text in texts]
    distinct = set(tidied) - gaps
    typed = distinct if "".join(distinct).isascii() else set(map(_as_typed, distinct))
    by_case = not options.keep_case and len(set(map(str.casefold, typed))) < len(typed)
    notes = [_CASE_NOTE] * by_case
    if not distinct.isdisjoint({"NA", "'NA'"}) and options.na_values is None:
        notes.append("with NA as a place, not as missing (--na-values NA overrides)")
    if not by_case and len(typed) == len(texts) and tidied == list(texts):
        return LevelReading(notes=tuple(notes))
    labels = {level: level for level in distinct}
    if by_case or len(typed) < len(distinct):
        labels = _labels(zip(tidied, texts.values(), strict=True), distinct, by_case)
    changed = [(text, labels.get(own)) for text, own in zip(texts, tidied, strict=True)]
    respellings = tuple((text, level) for text, level in changed if level != text)
    return LevelReading(respellings=respellings, notes=tuple(notes))


def _missing_words(texts: Collection[str], options: ReadOptions) -> frozenset[str]:
    if options.na_values is not None:
        return frozenset({"", *options.na_values})
    missing = MISSING_AMONG_LEVELS | DASHES
    if len(texts) > MOST_COUNTRY_CODES:
        return missing
    levels = set(map(unquoted, texts)) - missing
    if any(level.startswith("+") and not level.strip("+") for level in levels):
        missing -= DASHES
    if len(levels) > 1 and _are_places(levels):
        missing -= {"NA"}
    return missing


def _are_places(levels: set[str]) -> bool:
    codes = {level.upper() for level in levels}
    return len(codes.intersection(_PLACE_CODES.split())) >= COUNTRY_CODE_SHARE * len(codes)


def _as_typed(level: str) -> str:
    """Without the no-break spaces and curly apostrophes that word processors put in."""
    return level.replace("\xa0", " ").replace("’", "'")


def _labels(counts: Iterable[tuple[str, int]], kept: set[str], by_case: bool) -> dict[str, str]:
    """For each spelling that is kept, the one to show: the commonest, give or take its case."""
    merits = dict.fromkeys(kept, 0)
    for level, rows in counts:
        if level in kept:
            # "Zürich" makes a better label than "ZÜRICH", unless it is a slip, as "Usa" would be.
            merits[level] += rows * (1 if level.isupper() or level.islower() else MIXED_CASE_WEIGHT)
    keys = {level: _as_typed(level.casefold() if by_case else level) for level in kept}
    best = {keys[level]: level for level in sorted(kept, key=lambda at: (merits[at], at))}
    return {level: best[key] for level, key in keys.items()}
