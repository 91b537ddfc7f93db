"""Phrases for notices and errors. Whatever comes from a file is quoted, so it stays on one line."""

from collections.abc import Sequence

LONGEST_QUOTE = 60
MOST_LISTED = 3


def quoted(text: str) -> str:
    return repr(text if len(text) <= LONGEST_QUOTE else text[: LONGEST_QUOTE - 3] + "...")


def listed(texts: Sequence[str], most: int = MOST_LISTED) -> str:
    """
    >>> listed(["a", "b", "c", "d", "e"])
    "'a', 'b', 'c' and 2 more"
    """
    shown = ", ".join(quoted(text) for text in texts[:most])
    return shown if len(texts) <= most else f"{shown} and {len(texts) - most:,} more"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
