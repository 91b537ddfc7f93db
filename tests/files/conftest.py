from types import SimpleNamespace

import polars as pl
import pytest

from covary._files.options import ReadOptions
from covary._files.read import read_table


@pytest.fixture
def load():
    """The columns in use of the table at a path, with what the reader says of them."""

    def load(path, types=None, wanted=None, **options):
        table = read_table(path, ReadOptions(**options), types, lambda names, _: wanted or names)
        frame = pl.DataFrame(table.load(table.in_use)).cast({pl.Categorical: pl.String})
        return SimpleNamespace(**vars(table), frame=frame.fill_nan(None))

    return load


@pytest.fixture
def read(tmp_path, load):
    """Save text or bytes, and read the file back."""

    def read(content, *, name="table.csv", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return load(path, **options)

    return read


@pytest.fixture
def read_column(read):
    """The values and the notices of column "x", saved beside a row counter."""

    def read_column(cells, **options):
        rows = "".join(f'{row},"{cell}"\n' for row, cell in enumerate(cells))
        table = read("row,x\n" + rows, separator=",", skip_rows=0, **options)
        return table.frame["x"].to_list(), " ".join(table.notices)

    return read_column
