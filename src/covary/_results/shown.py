"""What every result can do to show itself."""

from pathlib import Path


class Shown:
    """`_present` is imported only when a result is shown."""

    notices: tuple[str, ...] = ()
    _inputs: tuple[Path, ...] = ()  # never to be written over
