"""`hsic_test` on a GPU beside its bare matrix products, and against the CPU. Needs PyTorch."""

import argparse

import torch
from common import best_times, verdict

import covary
from covary._blocks.bands import row_bands, tile_rows
from covary._blocks.points import Points

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--device", default="cuda")
parser.add_argument("--rows", type=int, default=100_000)
parser.add_argument("--columns", type=int, default=1000)
options = parser.parse_args()
torch.manual_seed(0)
x, y = torch.randn(2, options.rows, options.columns, dtype=torch.float64, device=options.device)


def bare_products():
    """The same tiles, on and above the diagonal. Reading a number waits for the device."""
    bands = row_bands(options.rows, tile_rows([Points(x[:4])] * 2))
    for side in x, y:
        for k, rows in enumerate(bands):
            for columns in bands[k:]:
                tile = side[rows] @ side[columns].T
    return float(tile[0, 0])


whole, bare = best_times(lambda: covary.hsic_test(x, y), bare_products)
print(
    f"n = {options.rows:,}, p = q = {options.columns:,}: {whole:.2f} s, products {bare:.2f} s, "
    f"{whole / bare:.2f} times; target 2.5 {verdict(whole <= 2.5 * bare)}"
)
few = x[:5000], (y + x / 50)[:5000]
there, here = covary.hsic_test(*few), covary.hsic_test(*few, device="cpu")
apart = abs(there.zscore - here.zscore)
print(f"z differs from NumPy's by {apart:.1e} {verdict(apart < 1e-6)}")
