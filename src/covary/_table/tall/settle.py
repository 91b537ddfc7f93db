"""A column's tally, exact wherever its classes depend on it, from questions put to its drafts.

The tally of a long column lumps together the values between a few probes. Each round asks about
the lumps in which classes meet, until single values lie on both sides of every cut.
"""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from covary._table.classes import RANK_CLASSES, ClassicClasses, class_size, rank_classes
from covary._table.column import as_levels
from covary._table.profile import UNIQUE_SHARE, Rules, class_starts, reason_to_skip
from covary._table.tall.distinct import estimate
from covary._table.tall.draft import Draft, Facts
from covary._table.tall.pilot import Guess
from covary._table.tally import LevelTally, Tally
from covary._types import Counts, Floats, Mask

_PROBES_IN_A_ROUND = 2048


@dataclass(frozen=True)
class Question:
    ask: Callable[[Draft, int], Any]  # of a chunk's draft, and the chunk's position
    merge: Callable[[list[Any]], Any]  # some answers into one


# Yields questions and is sent their answers. Returns None if the guess was wrong.
Inquiry = Generator[Question, Any, Tally | LevelTally | None]


@dataclass(frozen=True, kw_only=True)
class LumpedTally(Tally):
    """A lump has the least value that it might hold."""

    facts: Facts
    guess: Guess

    @property
    def distinct(self) -> int:
        return max(estimate(self.facts.registers, self.present), len(self.values))

    @property
    def whole(self) -> bool:
        return self.facts.whole

    def zscores(self) -> Floats:
        (total, squares), n = self.facts.moments, self.present
        sd = np.sqrt((squares - total * total / n) / (n - 1))
        zscores: Floats = (self.guess.scaled(self.values) - total / n) / sd
        return zscores


@dataclass(frozen=True)
class _Ranks:
    probes: Floats  # rising, from the column's least value to its greatest
    below: Counts
    upto: Counts

    def adding(self, probes: Floats, below: Counts, upto: Counts) -> "_Ranks":
        rising, first = np.unique(np.append(self.probes, probes), return_index=True)
        return _Ranks(
            rising, np.append(self.below, below)[first], np.append(self.upto, upto)[first]
        )

    def filling(self, tally: Tally) -> "_Ranks":
        """`tally` has every value of some lumps."""
        lump, ends = self.probes.searchsorted(tally.values) - 1, tally.counts.cumsum()
        upto = self.upto[lump] + ends - (ends - tally.counts)[lump.searchsorted(lump)]
        return self.adding(tally.values, upto - tally.counts, upto)

    def entries(self) -> tuple[Floats, Counts, NDArray[np.intp]]:
        """Values, counts and places of what is not empty. Probe i has place 2i; lumps are odd."""
        values = np.stack([self.probes, np.nextafter(self.probes, np.inf)], axis=1).ravel()
        counts = np.diff(np.stack([self.below, self.upto], axis=1).ravel())
        places = np.flatnonzero(counts)
        return values[places], counts[places], places


def settle_values(facts: Facts, guess: Guess, rules: Rules, most: int) -> Inquiry:
    """`most` is the number of values that may be listed at once."""
    ends, present = facts.ends, facts.present
    if ends.distinct < 2:
        return ends
    if isinstance(rules.classes, ClassicClasses) and guess.dropped(ends).scaling != guess.scaling:
        return None
    upto = np.array([ends.counts[0], present])
    ranks = _Ranks(ends.values, upto - ends.counts, upto).adding(guess.probes, *facts.ranks)
    few = not len(guess.edges) and estimate(facts.registers, present) <= most
    for turn in count():
        values, counts, places = ranks.entries()
        is_lump = places % 2 == 1
        if not is_lump.any() and not len(guess.edges):
            return Tally(values, counts, ends.missing)
        tally = LumpedTally(values, counts, ends.missing, facts=facts, guess=guess)
        if not few and reason_to_skip(facts.header, tally, rules):
            break
        needed = np.ones(len(values), bool) if few else _needed(facts, tally, rules)
        if np.isin(values[needed & ~is_lump], guess.stand_ins).any():
            return None
        if not len(lumps := places[needed & is_lump] // 2):
            break
        rows = int(counts[needed & is_lump].sum())
        stride = 1 if few or rows <= most else rows // min(most, _PROBES_IN_A_ROUND)
        ranks = yield from _refined(ranks, lumps, stride, turn)
    return tally


def _needed(facts: Facts, tally: Tally, rules: Rules) -> Mask:
    """The entries that must be single values for the rule to cut as it would the full tally."""
    cuts = np.zeros(len(tally.values) + 1, bool)
    cuts[class_starts(facts.header, tally, rules)] = cuts[-1] = True
    if rules.classes is rank_classes and len(tally.values) > RANK_CLASSES:
        # A value that could fill a class changes all the cuts, and a lump might hide one.
        heavy = np.flatnonzero(tally.counts >= class_size(tally.counts, RANK_CLASSES))
        cuts[heavy] = cuts[heavy + 1] = True
    return cuts[:-1] | cuts[1:]


def _refined(
    ranks: _Ranks, lumps: NDArray[np.intp], stride: int, turn: int
) -> Generator[Question, Any, _Ranks]:
    lows, highs = ranks.probes[lumps], ranks.probes[lumps + 1]
    if stride == 1:
        return ranks.filling((yield Question(lambda own, _: own.between(lows, highs), Tally.merge)))
    probes = yield Question(
        lambda own, chunk: own.sample(lows, highs, stride, (turn, chunk)),
        lambda found: np.unique(np.concatenate(found)),
    )
    return ranks.adding(probes, *(yield Question(lambda own, _: own.ranks(probes), sum)))


def settle_levels(facts: Facts, rules: Rules, most: int) -> Inquiry:
    """Texts that are too many to count at once are counted a share at a time."""
    present, missing = facts.present, facts.ends.missing
    about = estimate(facts.registers, present)
    error = 4 / np.sqrt(len(facts.registers))
    surely_unique = about > most and about / present > min(UNIQUE_SHARE + error, 0.999)
    if surely_unique and facts.header.name not in rules.keep:
        return LevelTally([], np.zeros(0, np.int64), missing, present, about)
    shares, distinct = about // most + 1, 0
    best = LevelTally([], np.zeros(0, np.int64), missing, present, distinct)
    for share in range(shares):
        found = yield _levels_question(share, shares)
        distinct += int((found["count"] > 0).sum())
        texts = pl.concat([found["text"], pl.Series(best.levels, dtype=pl.String)])
        best = LevelTally.commonest(
            as_levels(texts), np.append(found["count"], best.counts), missing
        )
    return replace(best, present=present, distinct=distinct)


def _levels_question(share: int, shares: int) -> Question:
    return Question(lambda own, _: own.levels(share, shares), _add_levels)


def _add_levels(found: Sequence[pl.DataFrame]) -> pl.DataFrame:
    return pl.concat(found).group_by("text").sum()
