import pytest

from covary._files.options import ReadOptions
from covary._files.read import read_table


@pytest.fixture
def read(tmp_path):
    """Save text or bytes, and read the file back."""

    def read(content, *, name="table.csv", types=None, wanted=None, **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, ReadOptions(**options), types, wanted)

    return read


@pytest.fixture
def read_column(read):
    """The values and the notices of column "x", saved beside a row counter."""

    def read_column(cells, **options):
        rows = "".join(f'{row},"{cell}"\n' for row, cell in enumerate(cells))
        table = read("row,x\n" + rows, separator=",", skip_rows=0, **options)
        return table.frame["x"].to_list(), " ".join(table.notices)

    return read_column
