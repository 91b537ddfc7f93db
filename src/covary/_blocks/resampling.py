"""How many resamples to draw, from which seed, and the p-value that they give."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from covary._types import Floats
from covary._workers import Workers

Seed = int | np.random.Generator | None

# Statistics this close, in standard deviations of the null, are ties.
_TIE = 1e-7


@dataclass(frozen=True)
class Resampling:
    count: int = 9999
    seed: Seed = 0
    workers: Workers = field(default_factory=Workers)

    def generator(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)


def counted_pvalue(
    observed: float, sd: float, batches: Iterable[Floats], enough: float = np.inf
) -> float:
    """(1 + #{T* ≥ T})/(1 + B), or Besag and Clifford's p-value once `enough` have reached T."""
    reached = drawn = 0
    for batch in batches:
        hits = np.flatnonzero(batch >= observed - _TIE * sd)
        if reached + len(hits) >= enough:
            return float(enough / (drawn + hits[int(enough) - reached - 1] + 1))
        reached, drawn = reached + len(hits), drawn + len(batch)
    return (1 + reached) / (1 + drawn)
