"""The entry point: which commands there are, and how a run ends."""

import atexit
import gc
import io
import signal
import sys
from typing import Annotated

import typer

from covary import __version__
from covary._cli import scan, select, test
from covary._errors import InputError, MissingExtraError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
app.command()(scan.scan)
app.command()(scan.chi2)
app.command("test")(test.blocks_test)
app.command()(select.select)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"covary {__version__}")
        raise typer.Exit


@app.callback()
def _covary(
    version: Annotated[
        bool,
        typer.Option("--version", help="Show the version.", callback=_print_version, is_eager=True),
    ] = False,
) -> None:
    """Which columns of a table depend on each other, how, and is it real?

    Start with: covary scan FILE
    """


def main() -> None:
    if hasattr(signal, "SIGPIPE"):
        # End quietly, as other commands do, when the reader of a pipe has had enough.
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    # Collecting among the libraries' objects, as they load and at exit, takes a fifth of a run.
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)
    try:
        app(prog_name="covary")
    except (InputError, MissingExtraError) as error:
        from covary._present.printout import plain

        print(f"covary: {plain(str(error))}", file=sys.stderr)
        sys.exit(2)
