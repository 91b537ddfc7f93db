"""A whole selection: among the columns as they are, and for a series then among their changes."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from covary._select.forward import Forward, Step


@dataclass(frozen=True)
class Choice:
    step: Step
    stand_ins: list[int]
    leak: bool


class Search:
    def __init__(self, levels: Forward) -> None:
        self._levels = self._current = levels

    @property
    def obstacle(self) -> str | None:
        return self._current.obstacle

    def steps(self, beyond_significant: bool) -> Iterator[Step]:
        yield from self._levels.significant_steps()
        if changes := self._levels.in_changes():
            for step in changes.significant_steps():
                self._current = changes
                yield step
        if beyond_significant:
            yield from self._current.further_steps()

    def choices(self, steps: list[Step]) -> list[Choice]:
        """What is known of each step once the search is over."""
        leaks: list[int] = []
        for forward, of_changes in (self._levels, False), (self._current, True):
            if own := [step.column for step in steps if step.changes == of_changes]:
                leaks.extend(forward.leaks(np.array(own)))
        return [Choice(s, self._current.stand_ins(s.column), s.column in leaks) for s in steps]
