"""How a column's features remember their past, in a form that any pair can be judged from."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from covary._adjust.periodogram import DETAIL, pooled, transform, with_raised_lines
from covary._adjust.row_features import Scores
from covary._table.encode import Codes
from covary._threads import thread_map
from covary._types import Counts, Floats, Singles

_WINDOW = 8  # rows
_RANK_ROWS = 8192
_SEGMENT = 1 << 15  # rows
_BATCH = 1 << 17  # values of features, whose transforms stay in the cache


class Memory(NamedTuple):
    """Columns x bands, and for the first two also frequencies and windows of rows."""

    spectra: Singles  # the inner product of two is Bartlett's factor
    activity: Singles  # each window's share of the features' squares; a last band, of the values
    dims: Floats  # NaN for a band that the features do not fill
    ranks: Floats  # the number of directions in which the band is serial
    lumps: Floats  # large where most rows have one value: an excess kurtosis over √rows
    filled: Floats  # for each column: the share of the rows that have a value

    @classmethod
    def of(
        cls, scores: Sequence[Scores], codes: Callable[[int], Codes], rows: int, threads: int = 1
    ) -> "Memory":
        """`codes` gives the classes of the column that has the scores at a position."""

        def remember(batch: list[int]) -> Memory:
            return _remember([scores[c] for c in batch], [codes(c) for c in batch])

        batches = list(_batches(scores, rows))
        parts, fields = thread_map(remember, batches, threads if len(batches) > 2 else 1), None
        for batch, part in zip(batches, parts, strict=True):
            fields = fields or [np.empty((len(scores), *own.shape[1:]), own.dtype) for own in part]
            for place, field in enumerate(fields):
                field[batch] = part[place]
        return cls(*fields or ())

    @property
    def inflation(self) -> Floats:
        """Of each column's rank, against a series like itself."""
        own: Floats = np.square(self.spectra[:, 1], dtype=np.float64).sum(axis=-1)
        return own


def window_rows(rows: int) -> int:
    """The stretch over which a series counts as equally busy."""
    return max(_WINDOW, -(-rows // DETAIL))


def _batches(scores: Sequence[Scores], rows: int) -> Iterator[list[int]]:
    alike: dict[tuple[int, bool], list[int]] = {}
    for column, own in enumerate(scores):
        alike.setdefault((len(own.values), own.orders), []).append(column)
    for (dims, _), columns in alike.items():
        size = max(_BATCH // (max(dims, 1) * rows), 1)
        yield from (columns[start : start + size] for start in range(0, len(columns), size))


def _remember(scores: Sequence[Scores], codes: Sequence[Codes]) -> Memory:
    """The columns have the same bands. A constant gets one feature, of zeros."""
    counts = np.zeros((len(scores), max(len(own.counts) for own in scores)))
    values = np.zeros((len(scores), max(len(scores[0].values), 1), counts.shape[1]), np.float32)
    for c, own in enumerate(scores):
        counts[c, : len(own.counts)] = own.counts
        values[c, : len(own.values), : len(own.counts)] = own.values
    slots, spans, rows = np.arange(values.shape[1]), scores[0].spans, len(codes[0])
    members = ((spans[:, :1] <= slots) & (slots < spans[:, 1:])).astype(np.float32)
    sizes = np.einsum("cfk,ck->cf", values**2, counts).astype(np.float32)
    shares = members / np.maximum(sizes @ members.T, 1e-15)[..., None]
    dims = 1 / np.maximum(np.square(shares * sizes[:, None], dtype=np.float64).sum(axis=2), 1e-30)

    leverages, used = shares @ values**2, np.maximum(counts.sum(axis=1, keepdims=True), 1)
    uncommon = np.clip(1 - counts.max(axis=1, keepdims=True) / used, 1 / used, 0.5)
    lumps = np.maximum(1 / (uncommon * (1 - uncommon)) - 6, 0) * dims / np.sqrt(used)
    by_class = np.concatenate([leverages, ((counts > 0) / used)[:, None]], axis=1, dtype=np.float32)
    activity = _sums(by_class, codes, window_rows(rows))

    if rows > 4 * _SEGMENT:
        powers, ranks = _long_powers(values, codes), _sampled_ranks(values, codes, spans)
    else:
        amplitude = np.abs(waves := transform(_features(values, codes)))
        if rows > _RANK_ROWS:
            ranks = _sampled_ranks(values, codes, spans)
        else:
            ranks = _ranks(waves, amplitude, sizes, spans)
        powers = pooled(with_raised_lines(amplitude.reshape(sizes.size, -1)))
    dims[:, 0] *= [np.nan if s.orders and s.stand_for > 1 else s.stand_for for s in scores]
    spectra = shares @ powers.reshape(*sizes.shape, -1)
    return Memory(spectra, activity, dims, ranks, lumps, used[:, 0] / rows)


def _features(values: Singles, codes: Sequence[Codes], rows: slice = slice(None)) -> Singles:
    """Columns x features x rows."""
    return np.array([own.take(c[rows], axis=1) for own, c in zip(values, codes, strict=True)])


def _sums(values: Singles, codes: Sequence[Codes], size: int) -> Singles:
    """Columns x features x stretches of `size` rows."""
    step, (columns, _, classes), parts = size * max(1, 4 * _SEGMENT // size), values.shape, []
    offsets = np.arange(min(step, len(codes[0]))) // size * classes
    for start in range(0, len(codes[0]), step):
        pieces = [own[start : start + step] for own in codes]
        cells = -(-len(pieces[0]) // size) * classes
        counts = [np.bincount(offsets[: len(own)] + own, minlength=cells) for own in pieces]
        parts.append(values @ np.array(counts, np.float32).reshape(columns, -1, classes).mT)
    return np.concatenate(parts, axis=2)


def _long_powers(values: Singles, codes: Sequence[Codes]) -> Singles:
    """Slow waves come from the sums of blocks of rows, and fast ones from a few segments."""

    def power(features: Singles) -> Singles:
        return with_raised_lines(np.abs(transform(features.reshape(-1, features.shape[2]))))

    rows = len(codes[0])
    block = -(-rows // _SEGMENT)
    slow = pooled(power(_sums(values, codes, block))) / np.float32(np.sqrt(block))
    length, fast = max(_SEGMENT, 64 * block), []
    for start in np.linspace(0, rows - length, 3).astype(int):
        features = _features(values, codes, slice(start, start + length))
        own = power(features - features.mean(axis=2, keepdims=True))
        own[:, : own.shape[1] // block] = 0
        # A line grows with the rows, as the rest of a spectrum does not.
        fast.append(pooled(own, rows / length) * np.float32(rows / length))
    return np.concatenate([slow, np.mean(fast, axis=0)], axis=1)


def _ranks(waves: np.ndarray, amplitude: Singles, sizes: Singles, spans: Counts) -> Floats:
    """The participation ratio of what a like series would add to each band's covariance."""
    parts, squares, ranks = waves.view(np.float32), amplitude**2, np.ones((len(waves), len(spans)))
    for low, high in {(low, high) for low, high in spans.tolist() if high - low > 1}:
        own, size = parts[:, low:high], sizes[:, low:high]
        spectrum = squares[:, low:high].sum(axis=1) / np.maximum(size.sum(axis=1), 1e-15)[:, None]
        added = (own * spectrum.repeat(2, axis=1)[:, None]) @ own.mT / spectrum.shape[1]
        added = added.astype(np.float64) - size[:, None] * np.eye(high - low)
        ratio = added.trace(0, 1, 2) ** 2 / np.maximum(np.square(added).sum(axis=(1, 2)), 1e-60)
        ranks[:, (spans == (low, high)).all(axis=1)] = np.maximum(ratio, 1)[:, None]
    return ranks


def _sampled_ranks(values: Singles, codes: Sequence[Codes], spans: Counts) -> Floats:
    """The first rows show short memory, and rows spread over the whole show long memory."""

    def ranks(rows: slice) -> Floats:
        waves = transform(features := _features(values, codes, rows))
        return _ranks(waves, np.abs(waves), np.square(features).sum(axis=2), spans)

    spread = slice(None, None, len(codes[0]) // _RANK_ROWS + 1)
    return np.minimum(ranks(slice(_RANK_ROWS)), ranks(spread))
