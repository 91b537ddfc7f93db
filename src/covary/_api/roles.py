"""The columns that a scan names for a role, and which columns are left to pair."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from covary._errors import InputError
from covary._pairs.tile import FEWEST_TESTED_ROWS
from covary._table.profile import Profile
from covary._table.selection import Names, check_name, match_names
from covary._table.source import Source

# About 3 GB as a frame.
MOST_PAIRS_KEPT = 25_000_000


@dataclass(frozen=True)
class Roles:
    target: str | None
    given: tuple[str, ...] = ()
    time: str | None = None
    lags: int = 0

    @classmethod
    def of(
        cls,
        source: Source,
        method: str,
        target: str | int | None,
        given: Names | None,
        time: str | int | None,
        lags: int,
    ) -> "Roles":
        names, label = source.names, source.label
        controls = () if given is None else tuple(match_names(given, names, label))
        target = None if target is None else check_name(str(target), names, label)
        if time is not None:
            time = check_name(str(time), [*names, *filter(None, [source.index])], label)
        if controls and method != "adaptive":
            raise InputError(
                f"given needs the adaptive method: {method!r} has no form for controls."
            )
        if target in controls:
            raise InputError(f"{target!r} cannot be both the target and a control.")
        return cls(target, controls, time, lags)

    def mark(self, profiles: Sequence[Profile]) -> list[Profile]:
        """Skip the controls, and with lags the time, which is the same at every lag."""

        def reason(profile: Profile) -> str | None:
            if profile.name in self.given:
                return "control"
            is_time = profile.name == self.time if self.time else profile.type == "date"
            return "time" if self.lags and is_time and profile.name != self.target else None

        return [replace(p, skipped=why) if (why := reason(p)) else p for p in profiles]

    def usable(self, profiles: Sequence[Profile], label: str) -> list[Profile]:
        if len(profiles) < 2:
            raise InputError(
                f"A scan needs 2 columns or more, but has {len(profiles)} from {label}."
            )
        if (rows := profiles[0].rows) < FEWEST_TESTED_ROWS:
            raise InputError(
                f"A scan needs {FEWEST_TESTED_ROWS} rows or more, but {label} has {rows}."
            )
        if self.lags > (most := min(rows // 2, rows - FEWEST_TESTED_ROWS)):
            raise InputError(
                f"With {rows:,} rows, lags can be at most {most:,}, not {self.lags:,}."
            )
        skipped = {profile.name: profile.skipped for profile in profiles if profile.skipped}
        if self.target in skipped:
            raise InputError(
                f"The target {self.target!r} cannot be tested ({skipped[self.target]})."
            )
        if len(profiles) - len(skipped) < 2:
            reasons = ", ".join(f"{name!r} ({why})" for name, why in list(skipped.items())[:5])
            hint = " Give an identifier a type to use it." * ("identifier" in skipped.values())
            raise InputError(f"No pair of {label} is left to test after skipping {reasons}.{hint}")
        return [profile for profile in profiles if not profile.skipped]

    def count_pairs(self, columns: int, top: int | None) -> int:
        pairs = columns * (columns - 1) // 2 if self.target is None else columns - 1
        pairs *= 2 * self.lags + 1
        if min(pairs, top or pairs) > MOST_PAIRS_KEPT:
            raise InputError(
                f"{columns:,} columns{' and their lags' * bool(self.lags)} make {pairs:,} pairs, "
                f"and a result holds at most {MOST_PAIRS_KEPT:,}. "
                "Keep the strongest with top=10000 (--top), or name a target."
            )
        return pairs
