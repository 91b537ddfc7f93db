"""Rerun the experiments of Zhang, Zhang and Zhou, "Statistical Insights into HSIC in High
Dimensions" (NeurIPS 2023): the null densities, and the 108 cells of its two power tables.
"""

import argparse
from pathlib import Path

import numpy as np
from block_models import PAPER
from scipy.stats import gaussian_kde, norm

import covary

ROWS, LEVEL, THEIR_RUNS = 100, 0.05, 500
NULL_SHAPES = [(5, 1), (25, 1), (100, 1), (2, 2), (5, 5), (10, 10)]
KERNELS = ("gaussian", "laplacian", "distance")
ONE_Y, MANY_Y = (30, 50, 100, 200, 500, 1000), (6, 10, 20, 50, 100, 200)
# For each model its dimensions, then the published power of each kernel, in thousandths.
PUBLISHED = {
    "I": (ONE_Y, [1000] * 4 + [998, 954], [1000] * 4 + [994, 916], [1000] * 5 + [998]),
    "II": (
        ONE_Y,
        [934, 774, 484, 318, 184, 132],
        [998, 978, 834, 596, 314, 234],
        [974, 894, 650, 412, 226, 176],
    ),
    "III": (ONE_Y, [44, 50, 60, 46, 60, 68], [50, 46, 54, 48, 54, 60], [50, 50, 52, 34, 64, 44]),
    "IV": (MANY_Y, [1000] * 6, [1000] * 6, [1000] * 6),
    "V": (
        MANY_Y,
        [1000, 1000, 944, 440, 242, 140],
        [1000, 1000, 1000, 904, 578, 282],
        [1000, 986, 844, 400, 232, 136],
    ),
    "VI": (MANY_Y, [56, 64, 46, 78, 38, 72], [58, 64, 44, 74, 40, 72], [60, 66, 46, 78, 40, 72]),
}


def papers_test(x, y, kernel, options):
    return covary.hsic_test(
        x,
        y,
        kernel=kernel,
        bandwidth_scale=options.bandwidth_scale,
        null="normal",
        time_series=False,
    )


def null_densities(rng, options):
    print("| p | q | mean of z | sd | over the normal's 5% point |\n|--:|--:|--:|--:|--:|")
    scores = {}
    for p, q in NULL_SHAPES:
        draws = ((rng.normal(size=(ROWS, k)) for k in (p, q)) for _ in range(4 * options.runs))
        scores[p, q] = z = np.array([papers_test(*d, "gaussian", options).zscore for d in draws])
        print(
            f"| {p} | {q} | {z.mean():.2f} | {z.std():.2f} | {np.mean(z > norm.isf(LEVEL)):.3f} |"
        )
    return scores


def power(model, p, rng, options):
    draws = (PAPER[model](rng, ROWS, p) for _ in range(options.runs))
    found = [
        [papers_test(*d, kernel, options).pvalue <= LEVEL for kernel in KERNELS] for d in draws
    ]
    return np.mean(found, axis=0)


def power_tables(rng, options):
    distances, heading = [], None
    for model, (dimensions, *published) in PUBLISHED.items():
        if dimensions != heading:
            heading = dimensions
            print(f"\n| ours (published) | {' | '.join(f'p = {p}' for p in heading)} |")
            print("|---" + "|--:" * len(heading) + "|")
        ours = np.array([power(model, p, rng, options) for p in dimensions]).T
        theirs = np.array(published) / 1000
        pooled = (ours * options.runs + theirs * THEIR_RUNS + 0.5) / (options.runs + THEIR_RUNS + 1)
        error = np.sqrt(pooled * (1 - pooled) * (1 / options.runs + 1 / THEIR_RUNS))
        distances.append(far := np.abs(ours - theirs) / error)
        for kernel, *row in zip(KERNELS, ours, theirs, far, strict=True):
            cells = (f"{a:.3f} ({b:.3f}){' †' * int(z > 3)}" for a, b, z in zip(*row, strict=True))
            print(f"| {model} {kernel} | {' | '.join(cells)} |", flush=True)
    far = np.ravel(distances)
    print(
        f"\nOf {len(far)} cells, {np.sum(far > 2)} differ by over 2 standard errors and "
        f"{np.sum(far > 3)} by over 3 (†); the most is {far.max():.1f}."
    )


def draw(scores, path):
    import matplotlib.pyplot as plt

    figure, axes = plt.subplots(1, 2, figsize=(8, 3), sharey=True, layout="constrained")
    grid = np.linspace(-3.5, 5, 200)
    for panel, shapes in zip(axes, (NULL_SHAPES[:3], NULL_SHAPES[3:]), strict=True):
        panel.plot(grid, norm.pdf(grid), "k--", label="N(0, 1)")
        for p, q in shapes:
            panel.plot(grid, gaussian_kde(scores[p, q])(grid), label=f"p = {p}, q = {q}")
        panel.set_xlabel("n·hCorr²/√2")
        panel.legend(frameon=False)
        panel.spines[["top", "right"]].set_visible(False)
    axes[0].set_ylabel("density under independence")
    figure.savefig(path, dpi=130)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bandwidth-scale", type=float, default=1.0, help="the paper has 0.5 to 2")
    parser.add_argument("--runs", type=int, default=THEIR_RUNS, help="for each cell")
    parser.add_argument("--figure", type=Path, help="draw the null densities into this file")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rng = np.random.default_rng(options.seed)
    scores = null_densities(rng, options)
    if options.figure:
        draw(scores, options.figure)
    power_tables(rng, options)
