"""Weight of evidence and information value: how a feature's classes split a two-valued target."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaln

from covary._pairs.counting import count
from covary._table.encode import CodedTable
from covary._table.profile import Profile
from covary._types import Counts, Floats

# Each class gains this many rows, split as the target is, so that an empty cell has a weight.
_PRIOR_ROWS = 1.0
# A class that expects fewer rows than this of the rarer outcome has its chance summed exactly.
_FEW = 20
_OUTCOMES = np.arange(3.0 * _FEW)
# An excess counts for nothing up to the first of these standard deviations, and all from the next.
_DOUBT = 2.0, 3.0
_DECILES = 10
_PAIRS_AT_ONCE = 256


def weight_of_evidence(counts: ArrayLike) -> Floats:
    """For each class, log(its share of the second outcome / its share of the first).

    `counts` is a feature's classes x the target's two classes. An empty class has weight 0.
    """
    first, second = np.asarray(counts, np.float64).T
    return _weights(first, second, first.sum(), second.sum())


def information_value(counts: ArrayLike) -> float:
    """Σ (difference of shares) x weight over the classes, less what chance would give.

    The mean over all shuffles of the target is subtracted. An excess within two of their standard
    deviations is 0, and one beyond three stands in full. NaN if an outcome never occurs.
    """
    cells = np.asarray(counts, np.float64)
    return float(_corrected(cells, np.zeros(len(cells), np.int64), 1)[0])


def information_values(table: CodedTable, x: Counts, y: Counts, gaps_count: bool) -> Floats:
    """`information_value` of each pair (x[i], y[i]). Rows where y has a gap are left out.

    An ordered x with more than ten classes is cut at its deciles, as is usual in scoring: finer
    classes add more chance than information.
    """
    x, y, values = x.astype(np.int64), y.astype(np.int64), np.empty(len(x))
    for start in range(0, len(x), _PAIRS_AT_ONCE):
        part = slice(start, start + _PAIRS_AT_ONCE)
        values[part] = _of_pairs(table, x[part], y[part], gaps_count)
    return values


def _of_pairs(table: CodedTable, x: Counts, y: Counts, gaps_count: bool) -> Floats:
    tables, groups = count(table, x, y), [_groups(table.profiles[column]) for column in x]
    pair = np.repeat(np.arange(len(x)), np.diff(tables.starts))
    sizes = np.array([len(own) for own in groups])
    ends = sizes.cumsum()
    first = (ends - sizes)[pair]
    cells = np.zeros((ends[-1], 3))
    group = first + np.concatenate(groups)[first + tables.x_class]
    np.add.at(cells, (group, tables.y_class), tables.counts)
    cells[ends - 1] *= gaps_count
    return _corrected(cells[:, :2], np.repeat(np.arange(len(x)), sizes), len(x))


def _groups(profile: Profile) -> Counts:
    """The group of each class, and last that of the gaps."""
    counts, groups = profile.counts, np.arange(len(profile.counts) + 1)
    if profile.ordered and len(counts) > _DECILES:
        groups[:-1] = _DECILES * (counts.cumsum() - counts / 2) / counts.sum()
    return groups


def _corrected(cells: Floats, pair: Counts, pairs: int) -> Floats:
    """`cells` has the classes of every pair, and `pair` says whose each is."""
    totals = np.array([np.bincount(pair, outcome, pairs) for outcome in cells.T])
    known = totals.min(axis=0) > 0
    used = known[pair] & cells.any(axis=1)
    cells, pair = cells[used], pair[used]
    parts = _parts(*cells.T, *totals[:, pair])
    margins = np.column_stack([cells.sum(axis=1), *np.sort(totals, axis=0)[:, pair]])
    distinct, kind = np.unique(margins, axis=0, return_inverse=True)
    mean, variance = _by_chance(*distinct.T)[:, kind.ravel()]
    excess, variance = (np.bincount(pair, values, pairs) for values in (parts - mean, variance))
    belief = np.interp(excess / np.sqrt(np.maximum(variance, 1e-100)), _DOUBT, (0, 1))
    return np.where(known, np.maximum(excess, 0) * belief, np.nan)


def _by_chance(rows: Floats, rarer: Floats, commoner: Floats) -> Floats:
    """The mean and variance of the part of a class of so many rows, under shuffles."""
    n = rarer + commoner
    mean = (1 / rarer + 1 / commoner) * (n - rows) / (n - 1)
    moments = np.array([mean, 2 * mean**2])
    few = rows * rarer / n < _FEW
    rows, rarer, commoner, n = (values[few, None] for values in (rows, rarer, commoner, n))
    own = np.clip(_OUTCOMES, rows - commoner, np.minimum(rows, rarer))
    ways = _log_choose(rarer, own) + _log_choose(commoner, rows - own) - _log_choose(n, rows)
    chances, parts = np.exp(ways) * (own == _OUTCOMES), _parts(own, rows - own, rarer, commoner)
    mean = (chances * parts).sum(axis=1)
    moments[:, few] = mean, (chances * (parts - mean[:, None]) ** 2).sum(axis=1)
    return moments


def _log_choose(n: Floats, k: Floats) -> Floats:
    ways: Floats = gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)
    return ways


def _parts(first: Floats, second: Floats, firsts: Floats, seconds: Floats) -> Floats:
    return (second / seconds - first / firsts) * _weights(first, second, firsts, seconds)


def _weights(first: Floats, second: Floats, firsts: Floats, seconds: Floats) -> Floats:
    prior = _PRIOR_ROWS / np.maximum(firsts + seconds, 1)
    shares = first / np.maximum(firsts, 1) + prior, second / np.maximum(seconds, 1) + prior
    weights: Floats = np.log(shares[1] / shares[0])
    return weights
