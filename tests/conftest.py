from pathlib import Path

import numpy as np
import pytest

import covary


@pytest.fixture
def rng():
    return np.random.default_rng(20270102)


@pytest.fixture(scope="session")
def examples():
    return Path(__file__).parents[1] / "examples"


@pytest.fixture
def pair():
    """The one row of a scan of two columns."""

    def scan_pair(x, y, **options):
        return covary.scan({"x": x, "y": y}, **options).pairs.row(0, named=True)

    return scan_pair
