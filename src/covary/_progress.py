"""A progress bar on standard error, for work that turns out to be long."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

Progress = Callable[[float], None]

_PATIENCE = 1.0  # seconds


@contextmanager
def progress_bar(description: str, total: float | None, wanted: bool | None) -> Iterator[Progress]:
    """Yields a function to call with each amount of work done."""
    if wanted is False or (wanted is None and not (sys.stderr and sys.stderr.isatty())):
        yield lambda _: None
        return
    from rich.console import Console
    from rich.progress import Progress as Bar

    bar = Bar(console=Console(stderr=True), transient=not wanted, redirect_stdout=False)
    task, due = bar.add_task(description, total=total), time.monotonic() + _PATIENCE * (not wanted)
    with ExitStack() as stack:

        def advance(amount: float) -> None:
            bar.advance(task, amount)
            if not bar.live.is_started and time.monotonic() >= due:
                stack.enter_context(bar)

        yield advance
