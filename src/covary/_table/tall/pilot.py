"""A look at a few chunks, to guess where each column's classes will meet.

Only values near those places need be kept from the full reading. A wrong guess is noticed and costs
a second reading, but never changes a result.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from covary._table.column import Column
from covary._table.parts import Parts
from covary._table.products import centre_and_scale
from covary._table.profile import Rules
from covary._table.tally import Tally
from covary._types import Floats

STRIDE = 128  # a chunk's sample takes its sorted values this far apart
_SHARE, _FEWEST_CHUNKS, _MOST_CHUNKS = 0.1, 3, 128
_STANDARD_ERRORS = 4
_MANY_VALUES = 2**15
_MOST_KEPT = 0.25
# Chunks that differ more than this, in multiples of the variance of chance, show a drift.
_MOST_DISAGREEMENT = 5
_MOST_PROBES = 2048
_MOST_BITS_OFF = 400


@dataclass(frozen=True)
class Guess:
    centre: float = 0.0
    scale: float = 1.0
    # Values are kept from edges[0] up to edges[1], only counted from there to edges[2], and so on.
    edges: Floats = field(default_factory=lambda: np.zeros(0))
    probes: Floats = field(default_factory=lambda: np.zeros(0))  # whose ranks will be useful

    @property
    def stand_ins(self) -> Floats:
        """One value for all those in each stretch that is only counted."""
        return self.edges[1::2]

    @property
    def scaling(self) -> tuple[float, float]:
        return self.centre, self.scale

    def scaled(self, values: Floats) -> Floats:
        return values * self.scale - self.centre * self.scale

    def dropped(self, ends: Tally) -> "Guess":
        """No cuts; and another scaling if, between these ends, this one would spoil the squares."""
        low, high = ends.values[[0, -1]]
        centre, scale = centre_and_scale(low, np.clip(self.centre, low, high), high)
        fits = centre == self.centre and abs(np.log2(scale) - np.log2(self.scale)) < _MOST_BITS_OFF
        return Guess(*self.scaling) if fits else Guess(centre, scale)


@dataclass(frozen=True)
class _Sample:
    rising: Floats
    varied: bool


def guess_cuts(parts: Parts, rules: Rules, rows_listed: int) -> list[Guess]:
    """A guess for each column in use. Columns of up to `rows_listed` rows are kept whole."""
    total = len(parts.items)
    count = min(total, int(np.clip(total * _SHARE, _FEWEST_CHUNKS, _MOST_CHUNKS)))
    spread = [parts.items[int((at + 0.5) * total / count)] for at in range(count)]
    chunks = replace(parts, items=spread).visit(_samples, parts.names, "Sampling")
    guesses = []
    for samples in zip(*chunks, strict=True):
        rising = np.sort(np.concatenate([sample.rising for sample in samples]))
        guess = _scaled(rising[np.isfinite(rising)])
        long = len(rising) * STRIDE * total / count > rows_listed
        if long and all(sample.varied for sample in samples):
            guess = _bracketed(guess, rising, samples, rules)
        guesses.append(guess)
    return guesses


def _samples(chunk: Sequence[Column]) -> list[_Sample]:
    return [_sample(column) if column.ordered else _Sample(np.zeros(0), False) for column in chunk]


def _sample(column: Column) -> _Sample:
    rising = np.sort(column.floats())
    rising = rising[: rising.searchsorted(np.nan)]
    distinct = np.count_nonzero(rising[1:] != rising[:-1])
    sample = rising[min(STRIDE, len(rising)) // 2 :: STRIDE].copy()
    varied = distinct > min(_MANY_VALUES, len(rising) / 2) and np.isfinite(sample).all()
    return _Sample(sample, bool(varied))


def _scaled(rising: Floats) -> Guess:
    if not len(rising):
        return Guess()
    return Guess(*centre_and_scale(rising[0], rising[len(rising) // 2], rising[-1]))


def _bracketed(guess: Guess, rising: Floats, samples: Sequence[_Sample], rules: Rules) -> Guess:
    tally, size = Tally.sorting(rising.copy()), len(rising)
    cuts = tally.values[rules.classes(tally)]
    if _drifts(cuts[1:], samples):
        return guess
    ranks = np.append(rising.searchsorted(cuts), size)
    error = np.sqrt(ranks * (1 - ranks / size) / STRIDE)
    margins = np.ceil(_STANDARD_ERRORS * error + len(samples) / 2).astype(np.intp)
    lows = rising[np.clip(ranks - margins - 1, 0, size - 1)]
    highs = np.maximum.accumulate(rising[np.clip(ranks + margins, 0, size - 1)])
    between = np.stack([np.nextafter(highs[:-1], np.inf), lows[1:]], axis=1)
    edges = np.append(-np.inf, between[between[:, 0] < between[:, 1]])
    kept = rising[edges.searchsorted(rising, "right") % 2 == 1]
    if len(kept) > _MOST_KEPT * size or len(edges) > np.iinfo(np.uint8).max:
        return guess
    probes = np.union1d(kept[:: len(kept) // _MOST_PROBES + 1], edges[1::2])
    return replace(guess, edges=edges, probes=probes)


def _drifts(cuts: Floats, samples: Sequence[_Sample]) -> bool:
    if len(samples) < 2 or not len(cuts):
        return True
    sizes = np.array([[len(sample.rising)] for sample in samples])
    below = np.array([sample.rising.searchsorted(cuts) for sample in samples])
    share = below.sum(axis=0) / sizes.sum()
    by_chance = sizes * share * (1 - share) / STRIDE + 1 / 12  # the last is the sample's rounding
    ratio = ((below - sizes * share) ** 2 / by_chance).sum(axis=0) / (len(samples) - 1)
    return bool(ratio.mean() > _MOST_DISAGREEMENT)
