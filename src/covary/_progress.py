"""A progress bar with the time remaining, on standard error, for work that turns out to be long."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from threading import Lock

Progress = Callable[[float], None]

_PATIENCE = 1.0  # seconds


@contextmanager
def progress_bar(description: str, total: float | None, wanted: bool | None) -> Iterator[Progress]:
    """Yields a function that any thread may call with each amount of work done."""
    if wanted is False or (wanted is None and not (sys.stderr and sys.stderr.isatty())):
        yield lambda _: None
        return
    from rich.console import Console
    from rich.progress import Progress as Bar

    bar = Bar(console=Console(stderr=True), transient=not wanted, redirect_stdout=False)
    task, due = bar.add_task(description, total=total), time.monotonic() + _PATIENCE * (not wanted)
    unshown = Lock()
    with ExitStack() as stack:

        def advance(amount: float) -> None:
            bar.advance(task, amount)
            if time.monotonic() >= due and unshown.acquire(blocking=False):
                stack.enter_context(bar)

        try:
            yield advance
        finally:
            unshown.acquire(blocking=False)  # A thread that outlives the work must not start it.
        bar.update(task, completed=total)
