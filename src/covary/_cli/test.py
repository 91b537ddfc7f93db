"""`covary test`."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import covary
from covary._cli.options import (
    Alpha,
    File,
    Jobs,
    Progress,
    Time,
    TimeSeries,
    Types,
    parse_time_series,
    parse_types,
    read_flags,
    with_groups,
)
from covary._cli.output import Output
from covary._errors import InputError, check_choice
from covary._files.options import ReadOptions

if TYPE_CHECKING:
    from covary._table.source import Source

_HSIC = "HSIC (--method hsic, or --explain)"


def _hsic(help: str, metavar: str) -> Any:
    return Option(help=help, metavar=metavar, rich_help_panel=_HSIC, show_default=False)


def shared_flags(
    time_series: TimeSeries = "auto",
    nan_policy: Annotated[
        str, Option(metavar="raise|omit", help="omit drops the rows that have a gap.")
    ] = "raise",
    rng: Annotated[int, Option(metavar="SEED", help="Seeds any permutations.")] = 0,
    n_jobs: Jobs = None,
    progress: Progress = None,
) -> dict[str, Any]:
    return locals() | {"time_series": parse_time_series(time_series)}


def kernel_flags(
    kernel: Annotated[
        str | None,
        _hsic(
            "gaussian (the default), laplacian, rational_quadratic, matern32, matern52, distance "
            "or linear. Two, as in gaussian,linear, are for x and y.",
            "NAME",
        ),
    ] = None,
    bandwidth: Annotated[
        str | None, _hsic("median (the default) or a number; or two.", "B")
    ] = None,
    bandwidth_scale: Annotated[str | None, _hsic("Multiplies the bandwidth; or two.", "F")] = None,
) -> dict[str, Any]:
    return {name: _one_or_two(text) for name, text in _given(locals()).items()}


def hsic_flags(
    null: Annotated[
        str | None, _hsic("moments (the default), normal or permutation.", "NAME")
    ] = None,
    n_resamples: Annotated[int | None, _hsic("Permutations; 9999 by default.", "N")] = None,
    client: Annotated[
        str | None, _hsic("A Dask scheduler to spread the work over.", "ADDRESS")
    ] = None,
) -> dict[str, Any]:
    return _given(locals())


def order_flags(
    max_order: Annotated[
        int | None, _hsic("The highest order to explain; 3 by default.", "N")
    ] = None,
) -> dict[str, Any]:
    return _given(locals())


@with_groups(
    options=shared_flags,
    kernels=kernel_flags,
    of_hsic=hsic_flags,
    orders=order_flags,
    output=Output,
    read=read_flags,
)
def blocks_test(
    file: File,
    *,
    x: Annotated[list[str], Option("--x", metavar="COL", help="'gene_*' works. Repeatable.")],
    y: Annotated[list[str], Option("--y", metavar="COL", help="The other block's columns.")],
    given: Annotated[
        list[str] | None, Option(metavar="COL", help="Control for COL. Repeatable.")
    ] = None,
    method: Annotated[str, Option(metavar="adaptive|hsic", help="The test.")] = "adaptive",
    explain: Annotated[
        bool, Option("--explain", help="Also split HSIC into its orders, and say what it can see.")
    ] = False,
    time: Time = None,
    types: Types = None,
    alpha: Alpha = 0.05,
    device: Annotated[
        str | None, Option(metavar="cpu|cuda", help="A GPU needs PyTorch or CuPy.")
    ] = None,
    options: dict[str, Any],
    kernels: dict[str, Any],
    of_hsic: dict[str, Any],
    orders: dict[str, Any],
    output: Output,
    read: ReadOptions,
) -> None:
    """Test whether one block of columns depends on another, and name the columns that drive it.

    A column named in full for one block is left out of the other's patterns, as in --x '*' --y age.

    Example: covary test mice.csv --x 'gene_*' --y 'lipid_*' --explain
    """
    from covary._adjust.dating import in_time_order
    from covary._api.checks import check_alpha
    from covary._present.block_test import describe_test, flat_frame
    from covary._table.selection import Selection, check_name
    from covary._table.source import open_source

    check_choice("--method", method, ("adaptive", "hsic"))
    _refuse_unless(method == "hsic" or explain, kernels, "--method hsic or --explain")
    _refuse_unless(method == "hsic", of_hsic, "--method hsic")
    _refuse_unless(explain, orders, "--explain")
    if given and (explain or method == "hsic"):
        raise InputError("--given needs the adaptive method, and HSIC's --explain has no controls.")
    check_alpha(alpha)
    output.check(file)
    asked = parse_types(types)
    selection = Selection([*x, *y, *(given or ())])
    source = open_source(file, selection, asked, read)
    time = time and check_name(time, source.names, source.label)
    in_use = selection.apply(source.names, source.label)
    source = in_time_order(source, in_use, time, 0, options["time_series"] is not False)
    blocks = _blocks(source, {"x": x, "y": y} | ({"given": given} if given else {}))
    explanation = covary.explain_hsic(**blocks, **kernels, **orders, **options) if explain else None
    result: covary.HsicResult | covary.IndependenceResult
    if method == "hsic":
        result = covary.hsic_test(**blocks, **kernels, **of_hsic, device=device, **options)
    else:
        used = {name for block in blocks.values() for name in block.labels or ()}
        typed = {name: type for name, type in asked.items() if name in used}
        result = covary.independence_test(**blocks, types=typed, device=device, **options)
    notices = (*source.notices, *result.notices)
    result = replace(result, explanation=explanation, notices=notices, _inputs=source.paths)
    output.deliver(result, flat_frame(result), lambda: describe_test(result, alpha))


def _given(flags: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in flags.items() if value is not None}


def _one_or_two(text: str) -> Any:
    def number_or_word(part: str) -> float | str:
        try:
            return float(part)
        except ValueError:
            return part.strip()

    values = tuple(map(number_or_word, text.split(",")))
    return values if len(values) > 1 else values[0]


def _refuse_unless(allowed: bool, flags: dict[str, Any], needed: str) -> None:
    if flags and not allowed:
        raise InputError(f"--{next(iter(flags)).replace('_', '-')} needs {needed}.")


def _blocks(source: "Source", wanted: dict[str, list[str]]) -> dict[str, Any]:
    from covary._adjust.bystanders import bystanders
    from covary._blocks.block import Block
    from covary._table.selection import match_names

    in_full = {entry for entries in wanted.values() for entry in entries}
    owners: dict[str, str] = {}
    for side, entries in wanted.items():
        for name in match_names(entries, source.names, source.label):
            if name in entries or name not in in_full:
                if name in owners:
                    raise InputError(
                        f"Column {name!r} is in both --{owners[name]} and --{side}. "
                        "Give each column one role."
                    )
                owners[name] = side
    blocks = {
        side: Block.of_columns(side, source.whole([n for n in owners if owners[n] == side]))
        for side in wanted
    }
    others = partial(bystanders, source, list(owners), blocks["x"].n)
    return blocks | {"x": replace(blocks["x"], bystanders=others)}
