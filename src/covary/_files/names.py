"""Column names: text, and no two alike."""

from collections.abc import Sequence

from covary._files.wording import counted, listed


def unique_names(raw: Sequence[object]) -> tuple[list[str], list[str]]:
    """The names, and a notice for each kind of change. A usable name is never changed.

    >>> unique_names(["a", "a", "", 7, "a_2"])[0]
    ['a', 'a_3', 'column_3', '7', 'a_2']
    """
    texts = ["" if name is None else str(name) for name in raw]
    reserved = set(texts)
    seen: set[str] = set()
    last_suffix: dict[str, int] = {}
    names, blank, repeated = [], [], []
    for position, name in enumerate(texts, start=1):
        if not name.strip():
            name = _free_name(numbered_name(position), reserved, last_suffix)
            blank.append(name)
        elif name in seen:
            name = _free_name(name, reserved, last_suffix)
            repeated.append(name)
        seen.add(name)
        names.append(name)
    converted = [str(name) for name in raw if name is not None and not isinstance(name, str)]
    changes = {"blank": blank, "repeated": repeated, "non-text": converted}
    return names, [
        f"{counted(len(changed), f'{kind} column name')} became {listed(changed)}."
        for kind, changed in changes.items()
        if changed
    ]


def numbered_name(position: int) -> str:
    return f"column_{position}"


def _free_name(stem: str, reserved: set[str], last_suffix: dict[str, int]) -> str:
    name = stem
    while name in reserved:
        last_suffix[stem] = last_suffix.get(stem, 1) + 1
        name = f"{stem}_{last_suffix[stem]}"
    reserved.add(name)
    return name
