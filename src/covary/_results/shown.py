"""What every result can do to show itself."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, overload

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Shown:
    """`_present` is imported only when a result is shown."""

    notices: tuple[str, ...] = ()
    _inputs: tuple[Path, ...] = ()  # never to be written over

    def plot(self, *, ax: "Axes | None" = None) -> "Axes":
        """Draw the result's main chart with Matplotlib, and return the axes.

        A scan draws its heat map, or with a `target` its ranked features. `independence_test`
        draws its views, `explain_hsic` its orders, `chi2_test` its table and `select` its steps.

        Parameters
        ----------
        ax
            Where to draw; by default, a new figure.

        Examples
        --------
        >>> import covary
        >>> from matplotlib.figure import Figure
        >>> result = covary.scan({"a": [1, 2, 3] * 20, "b": [1, 4, 9] * 20})
        >>> result.plot(ax=Figure().subplots()).get_title()
        'Strength of each pair'
        """
        from covary._present.plots import plot

        return plot(self, ax)

    @overload
    def to_html(self, path: None = None) -> str: ...
    @overload
    def to_html(self, path: str | os.PathLike[str]) -> None: ...
    def to_html(self, path: str | os.PathLike[str] | None = None) -> str | None:
        """Write a report: one HTML file that needs no network and no server.

        It holds no row of the data. Pairs are drawn from counts, and classes and counts of fewer
        than 5 rows are not shown.

        Parameters
        ----------
        path
            A name that ends in .html or .htm. The file is written whole or not at all, and never
            over an input. With no path, the page is returned.

        Examples
        --------
        >>> import covary
        >>> result = covary.scan({"a": [1, 2, 3] * 20, "b": [1, 4, 9] * 20})
        >>> result.to_html()[:15]
        '<!doctype html>'
        """
        from covary._present.html import report_html, write_report

        if path is None:
            return report_html(self)
        write_report(self, path)
        return None

    def __repr__(self) -> str:
        from covary._present.describe import describe
        from covary._present.terminal import as_text

        return as_text([*self.notices, *describe(self)[1]])

    def _repr_html_(self) -> str:
        from covary._present.html import notebook_html

        return notebook_html(self)
