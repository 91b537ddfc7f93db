"""What was decided about the columns, gathered so that a thousand like columns take one line."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from covary._files.wording import MOST_LISTED, counted, listed, quoted


class Account:
    def __init__(self) -> None:
        self._columns_by_note: defaultdict[str, list[str]] = defaultdict(list)
        self._cells_lost: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._words_lost: defaultdict[str, Counter[str]] = defaultdict(Counter)

    def decided(self, column: str, notes: Iterable[str]) -> None:
        for note in notes:
            self._columns_by_note[note].append(column)

    def lost(self, column: str, text: str, count: int, usual: bool) -> None:
        """Record cells that became missing. Those that do not say so get a line of their own."""
        if count and (word := text.strip()):
            kind = "cell" if usual else "unreadable cell"
            self._cells_lost[kind][column] += count
            self._words_lost[kind][word] += count

    def notices(self) -> list[str]:
        decisions = [
            f"Read {listed(names)} {note}." for note, names in self._columns_by_note.items()
        ]
        return decisions + [self._loss(kind) for kind in self._cells_lost]

    def _loss(self, kind: str) -> str:
        by_column = self._cells_lost[kind]
        words = listed([word for word, _ in self._words_lost[kind].most_common()])
        places = [f"{n:,} in {quoted(name)}" for name, n in by_column.most_common(MOST_LISTED)]
        if len(by_column) > MOST_LISTED:
            places.append(f"the rest in {counted(len(by_column) - MOST_LISTED, 'other column')}")
        return f"Read {counted(by_column.total(), kind)} ({words}) as missing: {', '.join(places)}."
