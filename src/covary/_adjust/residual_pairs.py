"""The products of two columns' residual features, and what they would be by chance."""

from functools import cached_property

import numpy as np

from covary._adjust.residuals import Residuals
from covary._adjust.timeline import lag_rows
from covary._pairs.adaptive import CORNER_BANDS
from covary._pairs.features import BAND_COUNT, ORDERS, SLOTS
from covary._pairs.strength import Explainers, best_strengths
from covary._pairs.tile import NO_NOTE, Note, Tile
from covary._stats.moments import FEWEST_ROWS
from covary._stats.quadratic import product_traces, quadratic_tail
from covary._types import Counts, Floats, Mask, Singles

# A corner whose p-value is below this in the worst case needs no closer look.
_SETTLED = 1e-20
_VALUES_AT_ONCE = 200_000


class _Side:
    """The x or the y columns of a tile, over the rows that a lag leaves them."""

    def __init__(self, residuals: Residuals, columns: Counts, rows: slice) -> None:
        self.columns, self.place = np.unique(columns, return_inverse=True)
        self.dims = np.diff(residuals.starts)[self.columns]
        self.starts = np.append(0, self.dims.cumsum())
        low, high = residuals.starts[[self.columns[0], self.columns[-1] + 1]]
        self.features = residuals.features[low:high, rows]
        if high - low > self.starts[-1]:
            self.features = np.concatenate([residuals.of(c)[:, rows] for c in self.columns])
        self.spans = residuals.spans[self.columns]
        self.present = np.array([residuals.fits[c].present[rows] for c in self.columns])
        self.leverages = np.empty((BAND_COUNT, *self.present.shape), np.float32)
        for place, spans in enumerate(self.spans):
            within = np.arange(self.dims[place])
            bands = (spans[:, :1] <= within) & (within < spans[:, 1:])
            self.leverages[:, place] = bands.astype(np.float32) @ np.square(self.of(place))

    def of(self, place: int) -> Singles:
        return self.features[self.starts[place] : self.starts[place + 1]]

    def band(self, pairs: Counts, bands: Counts) -> tuple[Counts, Counts]:
        """The first feature of each pair's band, and how many it has."""
        low, high = self.spans[self.place[pairs], bands].T
        return self.starts[self.place[pairs]] + low, high - low

    def ends(self, within: Counts) -> Counts:
        """Positions among a pair's own features, as positions among the side's."""
        ends: Counts = self.starts[self.place][:, None] + within[self.place]
        return ends


class ResidualPairs:
    """C = FᵀG for each pair of a tile, and what its corners would be by chance."""

    def __init__(self, residuals: Residuals, tile: Tile, lag: int) -> None:
        self._residuals, self._tile, self._lag = residuals, tile, lag
        rows = residuals.table.rows
        self._x = x = _Side(residuals, tile.x, lag_rows(rows, lag)[0])
        self._y = y = _Side(residuals, tile.y, lag_rows(rows, lag)[1])
        self._sides = x, y
        here_x, here_y = (side.present.astype(np.float32) for side in (x, y))
        shared = (here_x.astype(np.float64) if rows > 1e7 else here_x) @ here_y.T
        self.n = np.rint(shared[x.place, y.place]).astype(np.int64)
        c = (x.features @ y.features.T).astype(np.float64)
        if lag or (shared < rows).any():
            # Features are centred on their own rows, which need not be the pair's.
            spread_x, spread_y = (np.repeat(np.arange(len(s.dims)), s.dims) for s in (x, y))
            means = (x.features @ here_y.T) / np.maximum(shared, 1)[spread_x]
            c -= means[:, spread_y] * (here_x @ y.features.T)[spread_x]
        self._c = np.pad(c, (0, 1))
        self._running = np.pad(np.square(c).cumsum(axis=0).cumsum(axis=1), (1, 0))

        fits = residuals.fits
        free = self.by_side(np.array([f.freedom / max(f.present.sum(), 1) for f in fits]))
        self.freedom = self.n * np.minimum(*free)
        shrinkage = np.minimum(*self.by_side(np.array([fit.shrinkage for fit in fits])))
        bands_x, bands_y = CORNER_BANDS.T
        size_x = (x.leverages @ here_y.T)[:, x.place, y.place].T
        size_y = (y.leverages @ here_x.T)[:, y.place, x.place].T
        even = size_x[:, bands_x] * size_y[:, bands_y] / np.maximum(self.freedom, 1)[:, None]
        uneven = [(x.leverages[p] @ y.leverages[q].T)[x.place, y.place] for p, q in CORNER_BANDS]
        # Where both columns are noisiest on the same rows, their products vary more.
        expected = np.maximum(even, np.transpose(uneven) / np.maximum(shrinkage, 1e-9)[:, None])
        self._scale = size_x[:, 0] * size_y[:, 0]
        self.dims = self._by_corner(residuals.band_sums(residuals.sizes))
        self._unit = unit = self.dims / np.maximum(expected, 1e-30)
        (low_x, high_x), (low_y, high_y) = (
            [side.ends(side.spans[:, bands, end]) for end in (0, 1)]
            for side, bands in ((x, bands_x), (y, bands_y))
        )
        self.statistics = self._energy(low_x, high_x, low_y, high_y) * unit
        self.bias = self._by_corner(residuals.band_sums(residuals.misfit)) * unit

    def by_side(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return values[self._tile.x], values[self._tile.y]

    def _by_corner(self, bands: Floats) -> Floats:
        x, y = self.by_side(bands)
        product: Floats = np.maximum(x[:, CORNER_BANDS[:, 0]] * y[:, CORNER_BANDS[:, 1]], 0)
        return product

    def _energy(self, top: Counts, bottom: Counts, left: Counts, right: Counts) -> Floats:
        total = self._running
        inside = total[bottom, right] - total[top, right] - total[bottom, left] + total[top, left]
        energy: Floats = np.maximum(inside, 0)
        return energy

    @cached_property
    def first_orders(self) -> Floats:
        c: Floats = self._c[self._x.starts[self._x.place], self._y.starts[self._y.place]]
        return c

    def notes(self) -> np.ndarray:
        notes = np.full(len(self.n), NO_NOTE, np.int8)
        notes[self.dims[:, -1] < 0.25] = Note.DETERMINED.code
        notes[self.freedom < FEWEST_ROWS] = Note.ROWS_USED_UP.code
        notes[self.n == 0] = Note.NO_ROWS.code
        return notes

    def shared_with_neighbours(self, wanted: Mask) -> Floats:
        """How much of each wanted corner's root also links x to y in rows with like controls.

        A real link joins only values of the same row.
        """
        residuals, x, y, shared = self._residuals, self._x, self._y, np.zeros(wanted.shape)
        if not wanted.any() or (smoother := residuals.fits[0].controls.smoother) is None:
            return shared
        rows, around = residuals.table.rows, {}
        for pair in np.flatnonzero(wanted.any(axis=1)).tolist():
            i, j = x.place[pair], y.place[pair]
            if j not in around:
                around[j] = (smoother @ residuals.of(y.columns[j]).T)[lag_rows(rows, self._lag)[1]]
            c = self._c[x.starts[i] : x.starts[i + 1], y.starts[j] : y.starts[j + 1]]
            aligned = c * (x.of(i) @ around[j])
            for corner in np.flatnonzero(wanted[pair]):
                p, q = CORNER_BANDS[corner]
                shared[pair, corner] = aligned[slice(*x.spans[i, p]), slice(*y.spans[j, q])].sum()
        shared *= self._unit / np.sqrt(np.maximum(self.statistics, 1e-30))
        chance = np.sqrt(smoother.data @ smoother.data / rows)
        # Neighbours are some way apart, and the fit pushes their residuals apart too.
        counted: Floats = 1.4 * shared * np.clip(shared / chance - 1, 0, 1)
        return counted

    def crude_pvalues(self, statistics: Floats) -> Floats:
        """As if the products of features were uncorrelated."""
        dims = np.maximum(self.dims, 1)
        return quadratic_tail(statistics * dims / np.maximum(self.dims, 0.25), (dims,) * 4)

    def traces(self, wanted: Mask) -> Floats:
        """Pairs x corners x 4: `product_traces` for the wanted corners, and NaN for the rest."""
        traces = np.full((*wanted.shape, 4), np.nan)
        wanted = wanted & (self.dims > 1.5)
        traces[wanted] = 1  # the worst case, in which all the products are one
        worst = quadratic_tail(self.statistics[wanted] / self.dims[wanted], np.ones(4))
        pair, corner = np.argwhere(wanted)[worst > _SETTLED].T
        x, y = (side.band(pair, CORNER_BANDS[corner, k]) for k, side in enumerate(self._sides))
        # A column with few features has the same ones in several bands.
        distinct, place = np.unique(np.column_stack([*x, *y]), axis=0, return_inverse=True)
        traces[pair, corner] = self._band_traces(*distinct.T)[place.ravel()]
        return traces

    def _band_traces(self, x: Counts, x_dims: Counts, y: Counts, y_dims: Counts) -> Floats:
        """Each band is given by its first feature and its size."""
        traces, (f, g) = np.empty((len(x), 4)), (side.features for side in self._sides)
        for p, q in set(zip(x_dims.tolist(), y_dims.tolist(), strict=True)):
            alike = np.flatnonzero((x_dims == p) & (y_dims == q))
            step = max(_VALUES_AT_ONCE // (p * q * max(f.shape[1], p * q)), 1)
            for own in np.split(alike, range(step, len(alike), step)):
                bands = f[x[own, None] + np.arange(p)], g[y[own, None] + np.arange(q)]
                traces[own] = product_traces(*bands)
        return traces

    def pvalues(self, statistics: Floats, traces: Floats) -> Floats:
        pvalues, known = self.crude_pvalues(statistics), ~np.isnan(traces[..., 0])
        closer = quadratic_tail(statistics[known] / self.dims[known], traces[known].T)
        pvalues[known] = np.maximum(pvalues[known], closer)
        return pvalues

    def strengths(self) -> Floats:
        residuals, count = self._residuals, len(self.n)
        dims = np.diff(residuals.starts)
        slots = np.minimum(np.arange(SLOTS + 1), dims[:, None]) * residuals.orders[:, None]
        slots[:, SLOTS] = dims
        x, y = (side.ends(slots[side.columns]) for side in (self._x, self._y))
        energy = self._energy(x[:, :1, None], x[:, :, None], y[:, None, :1], y[:, None])
        energy *= (self.dims[:, -1] / np.maximum(self._scale, 1e-30))[:, None, None]
        both = np.append(self._tile.x, self._tile.y)
        sizes = residuals.band_sums(residuals.sizes)[both]
        rows = np.tile(np.maximum(self.freedom + 1, 2), 2)
        explainers = Explainers(
            rows=rows,
            guessed=np.zeros(2 * count),
            fourths=residuals.fourths[both],
            dims=sizes,
            orders=(np.minimum(dims, ORDERS) * residuals.orders)[both],
            spans=np.where(residuals.orders[:, None, None], residuals.spans, [0, SLOTS])[both],
        )
        # A categorical column is explained as a whole, by the mean over its features.
        whole = energy[:, SLOTS, SLOTS] * rows[:count] / np.maximum(sizes[:, 0], 1).reshape(2, -1)
        extras = np.column_stack([np.zeros(count), whole[1], whole[0]])
        return best_strengths(
            np.arange(count), count + np.arange(count), explainers, energy, extras
        )
