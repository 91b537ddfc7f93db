"""The null by brute force: the statistic under other orders of the rows."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from covary._blocks.gram import Gram
from covary._blocks.points import Indices
from covary._blocks.resampling import Resampling, counted_pvalue
from covary._compiled import kernel
from covary._stats.grouped_sums import u_inner
from covary._threads import thread_map
from covary._types import Floats

# A side with more distinct rows than this is too large to hold as a matrix.
MOST_DISTINCT = 4000
_STEPS_A_BATCH = 2e7
_STEPS_A_ROW = 12


@dataclass(frozen=True)
class Shuffled:
    """A side's kernel between its distinct rows, less terms that U-centring would remove anyway.

    Those terms are chosen to leave 0 for the commonest row, whose code is 0. Only the rows that
    differ from it on both sides then add to the statistic, and in sparse data they are few.
    """

    codes: Indices
    matrix: Floats
    row_sums: Floats

    @classmethod
    def of(cls, gram: Gram) -> "Shuffled":
        examples, counts = gram.points.distinct()
        by_count, labels = np.argsort(-counts, kind="stable"), gram.points.labels()
        examples, counts = examples[by_count], counts[by_count]
        codes = np.argsort(labels[examples])[labels]
        matrix = np.ascontiguousarray(gram.host_tile(examples, examples))
        matrix -= matrix[0].copy()
        matrix -= matrix[:, :1].copy()
        # A row that has no twin never meets its own diagonal, which may be huge.
        np.fill_diagonal(matrix, matrix.diagonal() * (counts > 1))
        return cls(codes, matrix, matrix @ counts - matrix.diagonal())

    def precedence(self) -> tuple[float, ...]:
        """A key that puts two sides in the same order whichever was called x."""
        sums = self.row_sums[self.codes]
        shape = np.abs(sums).sum() / (np.linalg.norm(sums) or 1.0)
        return int(np.count_nonzero(self.codes)), len(self.matrix), round(shape, 6)


def can_hold(x: Gram, y: Gram) -> bool:
    return max(len(x.points.counts()), len(y.points.counts())) <= MOST_DISTINCT


def shuffled_pvalue(
    x: Gram, y: Gram, sd: float, resampling: Resampling, enough: float = np.inf
) -> float:
    observed, batches = shuffled_statistics(Shuffled.of(x), Shuffled.of(y), resampling)
    return counted_pvalue(observed, sd, batches, enough)


def steps_to_shuffle(n: int, uncommon_x: int, uncommon_y: int) -> float:
    """The cost of one resample, given how many rows of each side differ from its commonest."""
    return _STEPS_A_ROW * min(uncommon_x, uncommon_y) + (uncommon_x * uncommon_y / n) ** 2 / 2 + 1


def shuffled_statistics(
    x: Shuffled, y: Shuffled, resampling: Resampling
) -> tuple[float, Iterator[Floats]]:
    """The observed T, and batches of T under random orders, made as they are asked for."""
    x, y = sorted([x, y], key=Shuffled.precedence)
    n, uncommon = len(x.codes), np.flatnonzero(x.codes)
    statistics = partial(_statistics, x, y)
    as_observed = y.codes[np.argsort(x.codes == 0, kind="stable")]
    observed = statistics(x.codes[uncommon], as_observed, np.zeros((1, len(uncommon))))[0]
    steps = steps_to_shuffle(n, len(uncommon), int(np.count_nonzero(y.codes)))
    sizes = list(_batch_sizes(resampling.count, most=int(_STEPS_A_BATCH / steps) + 1))
    rng = resampling.generator()
    draws = (rng.random((size, len(uncommon))) for size in sizes)
    # Sorted, so that the resamples do not depend on the order in which the rows came.
    work = partial(statistics, np.sort(x.codes[uncommon]), np.sort(y.codes))
    batches = thread_map(work, draws, resampling.workers.threads if steps > 2000 else 1)
    return observed, resampling.workers.track("Permuting", batches, len(sizes))


def _batch_sizes(total: int, most: int) -> Iterator[int]:
    """Small at first, since a test that is far from significant stops early."""
    done = 0
    while done < total:
        size = min(max(256, done), most, total - done)
        yield size
        done += size


def _statistics(x: Shuffled, y: Shuffled, x_codes: Indices, pool: Indices, draws: Floats) -> Floats:
    raw, rows = np.zeros((2, len(draws)))
    kept = np.empty((2, len(x_codes)), np.uint32)
    _shuffle(
        x.matrix, y.matrix, x.row_sums, y.row_sums, x_codes, pool.copy(), draws, kept, raw, rows
    )
    totals = x.row_sums[x_codes].sum() * y.row_sums[pool].sum()
    return u_inner(raw, rows, totals, len(pool))


@kernel
def _shuffle(
    a: Floats,
    b: Floats,
    a_sums: Floats,
    b_sums: Floats,
    x_codes: Indices,
    pool: Indices,
    draws: Floats,
    kept: np.ndarray,
    raw: Floats,
    rows: Floats,
) -> None:
    """Deal a partner from the pool to each uncommon row of x, by Fisher and Yates' method."""
    u = np.uint64
    xs, ys = kept[0], kept[1]
    for resample in range(len(draws)):
        count = 0
        for i in range(len(x_codes)):
            j = i + int(draws[resample, i] * (len(pool) - i))
            pool[i], pool[j] = pool[j], pool[i]
            xs[count], ys[count] = x_codes[i], pool[i]
            rows[resample] += a_sums[x_codes[i]] * b_sums[pool[i]]
            count += pool[i] > 0
        even = odd = 0.0  # two sums, so that neither waits for the other
        for i in range(count):
            a_row, b_row = a[xs[i]], b[ys[i]]
            for j in range(0, i - 1, 2):
                even += a_row[xs[u(j)]] * b_row[ys[u(j)]]
                odd += a_row[xs[u(j + 1)]] * b_row[ys[u(j + 1)]]
            if i % 2:
                even += a_row[xs[i - 1]] * b_row[ys[i - 1]]
        raw[resample] = 2 * (even + odd)
