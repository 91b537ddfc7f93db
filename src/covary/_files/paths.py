"""Which files a name or a glob stands for."""

import glob
import os
import re
from pathlib import Path

from covary._errors import InputError, did_you_mean


def find_paths(source: str) -> tuple[Path, ...]:
    """The file of that name or, failing that, the files that match it, part2 before part10."""
    if re.match(r"[a-z][a-z0-9]+://", source):
        raise InputError(f"{source!r} is a web address. Download the file first.")
    name = os.path.expanduser(source)  # noqa: PTH111  (Path raises for an unknown user)
    if os.path.isdir(name):  # noqa: PTH112  (Path raises for a name that is too long)
        example = str(Path(source, "*.csv"))
        raise InputError(f"{source!r} is a folder. Name a file, or a pattern such as {example!r}.")
    if os.path.exists(name):  # noqa: PTH110
        return (Path(name),)
    if "\0" in name or not re.search(r"[*?\[]", name):
        raise InputError(f"There is no file {source!r}.{_similar_file(Path(name))}")
    matches = sorted(glob.glob(name, recursive=True), key=_natural_order)  # noqa: PTH207
    # Excel keeps a lock file, ~$name, beside an open workbook.
    files = [path for path in map(Path, matches) if path.is_file() and path.name[:2] != "~$"]
    if not files:
        raise InputError(f"No file matches {source!r}.")
    return tuple(files)


def _similar_file(path: Path) -> str:
    try:
        return did_you_mean(path.name, [sibling.name for sibling in path.parent.iterdir()])
    except (OSError, ValueError):
        return ""


def _natural_order(name: str) -> list[str | int]:
    parts = re.split(r"([0-9]+)", name)
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]
