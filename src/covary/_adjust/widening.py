"""The null of a pair of series, from the memory of its two columns."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from covary._adjust.memory import Memory
from covary._stats.guard import poisson_share
from covary._stats.quadratic import quadratic_tail
from covary._types import Counts, Floats, Singles

_BURST = 1.5  # a run of rows is this many times as long as its inflation


class Widening(NamedTuple):
    """Pairs x corners."""

    dims: Floats
    inflation: Floats  # Bartlett's 1 + 2·Σρ_x(k)ρ_y(k), averaged over the correlations
    rank: Floats  # how many directions share what inflation adds
    lumps: Floats  # the square of what one row of two rare values adds to a z-score
    overlap: Floats  # how much the two series' volatile stretches coincide; 1 if they do not

    @classmethod
    def of(
        cls, memory: Memory, x: Counts, y: Counts, corners: Counts, shared: Floats, shift: float
    ) -> "Widening":
        """`shared` is each pair's share of the rows, and `shift` is the lag as such a share."""
        (xs, at_x), (ys, at_y) = _in_use(x), _in_use(y)

        def products(a: Singles, b: Singles, bands: Sequence[Sequence[int]]) -> Floats:
            each = [(a[:, p] @ b[:, q].T)[at_x, at_y] for p, q in bands]
            return np.array(each, np.float64).T

        def both(values: Floats) -> Floats:
            product: Floats = values[x][:, corners[:, 0]] * values[y][:, corners[:, 1]]
            return product

        bartlett = products(memory.spectra[xs], memory.spectra[ys], corners.tolist())
        # Gaps thin each column's autocorrelation, but gaps in the same rows thin the pair's once.
        thinning = np.maximum(1, shared / np.maximum(memory.filled[x] * memory.filled[y], 1e-12))
        earlier = np.roll(memory.activity[xs], round(shift * memory.activity.shape[-1]), axis=-1)
        # The last row is the share of the values, to which even activity would be proportional.
        overlap = products(earlier, memory.activity[ys], [*corners.tolist(), (-1, -1)])
        # A flag has no volatility but its value, so that would only count their link against them.
        overlap[memory.dims[x, 0] * memory.dims[y, 0] < 1.5] = 1
        return cls(
            both(memory.dims),
            1 + (bartlett - 1) * thinning[:, None],
            both(memory.ranks),
            both(memory.lumps),
            overlap[:, :-1] / np.maximum(overlap[:, -1:], 1e-30),
        )

    def lopsided(self) -> "Widening":
        """For a kernel whose first eigenfunction carries nearly all the variance."""
        one = np.ones_like(self.dims)
        inflation = 1 + (self.inflation - 1) * np.sqrt(self.dims)
        return self._replace(dims=one, inflation=inflation, rank=one)

    def pvalues(self, z: Floats) -> Floats:
        """The tail at z, the standardised sum of squares that would be χ² on independent rows."""
        dims = np.fmax(self.dims, 1)
        added, rank = np.maximum(self.inflation - 1, 0) * dims, np.minimum(self.rank, dims)
        first, second, third, fourth = (
            rank * (1 + added / rank) ** power + dims - rank for power in (1, 2, 3, 4)
        )
        value = dims + z * np.sqrt(2 * dims) / np.maximum(self.overlap, 1)
        # Rare values come in bursts, and two bursts that meet are one event, not many.
        beyond, largest = np.maximum(value - first, 0), 1 + added / rank
        jump = _BURST * np.sqrt(self.lumps * (1 - 1 / largest) * beyond)
        value -= beyond * (1 - poisson_share(jump))
        return quadratic_tail(value, (first, second, third, fourth))


def _in_use(columns: Counts) -> tuple[slice | Counts, Counts]:
    """Some columns that include these, and the places of these among them. A slice is no copy."""
    used, places = np.unique(columns, return_inverse=True)
    if used[-1] - used[0] < 2 * len(used):
        return slice(used[0], used[-1] + 1), columns - used[0]
    return used, places
