"""Which columns the user means."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from covary._errors import InputError, did_you_mean

Names = str | int | Iterable[str | int]


@dataclass(frozen=True)
class Selection:
    columns: Names | None = None
    exclude: Names | None = None
    always: Sequence[str] = ()  # named for a role, such as the target

    def apply(self, names: Sequence[str], label: str) -> list[str]:
        """The names in use, in the table's order."""
        chosen = set(names if self.columns is None else match_names(self.columns, names, label))
        if self.exclude is not None:
            chosen -= set(match_names(self.exclude, names, label))
        chosen |= {check_name(name, names, label) for name in self.always}
        return [name for name in names if name in chosen]


def match_names(wanted: Names, names: Sequence[str], label: str) -> list[str]:
    """Names and patterns, as names. An exact name wins over a pattern."""
    known = set(names)
    found: dict[str, None] = {}
    single = isinstance(wanted, str) or not isinstance(wanted, Iterable)
    for entry in map(str, [wanted] if single else wanted):  # type: ignore[arg-type]
        matches = [entry] if entry in known else [n for n in names if fnmatchcase(n, entry)]
        if not matches and "*" in entry:
            raise InputError(f"No column of {label} matches {entry!r}.")
        found |= dict.fromkeys(matches or [check_name(entry, names, label)])
    return list(found)


def check_name(name: str, names: Sequence[str], label: str) -> str:
    if name not in names:
        raise InputError(f"Column {name!r} is not in {label}.{did_you_mean(name, names)}")
    return name
