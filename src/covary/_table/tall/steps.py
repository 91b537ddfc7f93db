"""Profile, encode and count, for a table in parts. Each part is read once, by a worker."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate
from typing import Any

import numpy as np
import polars as pl

from covary._files.rounds import in_rounds
from covary._shelf import BYTES_IN_MEMORY, Kept, Shelf
from covary._table.classes import ClassicClasses
from covary._table.column import Column
from covary._table.convert import is_text
from covary._table.counts import Codes, Tables, count_chunk
from covary._table.encode import CodedTable, class_numbers, empty_codes
from covary._table.kept import KeptChunks
from covary._table.parts import Parts, Reader
from covary._table.products import chunk_sums, pearson
from covary._table.profile import Profile, Rules, profile_column, profile_tally
from covary._table.tall.distinct import registers_for
from covary._table.tall.draft import Draft, Facts, draft_column
from covary._table.tall.pilot import Guess, guess_cuts
from covary._table.tall.settle import (
    LumpedTally,
    Question,
    settle_levels,
    settle_values,
)
from covary._table.tally import LevelTally, Tally
from covary._types import Floats

VALUES_LISTED = 3_000_000  # at once, for all columns together
FEWEST_LISTED = 2000
CODES_GATHERED = BYTES_IN_MEMORY  # from a cluster, so that a small result stands on its own
# With so few columns, doing all pairs while a chunk is at hand costs less than coming back to it.
_NARROW = 48
_MOST_CELLS_COUNTED_AHEAD = 20_000_000
_ANSWERS_MERGED_AT_ONCE = 64
_MOST_VALUES_UNMERGED = 2_000_000

Drafts = Mapping[str, Draft]


@dataclass(frozen=True)
class _Drafting:
    """The work on one part."""

    reader: Reader
    guesses: Mapping[str, Guess]
    moments: bool

    def __call__(self, part: Any, _: int) -> tuple[Drafts, tuple[list[Facts], Floats]]:
        names, registers = list(self.guesses), registers_for(len(self.guesses))
        drafts, facts, columns = {}, [], []
        for name, stored in zip(names, self.reader.stored(part, names), strict=True):
            column = self.reader.convert(name, stored)
            # How text reads as numbers, or as dates that need a word, depends on all of it.
            regular = not (is_text(stored) and (column.type == "numeric" or column.note))
            drafts[name], own = draft_column(
                column, self.guesses[name], registers, self.moments, regular
            )
            facts.append(own)
            columns.append(column)
        return drafts, (facts, self._products(columns))

    def _products(self, columns: Sequence[Column]) -> Floats:
        """Pearson's sums, as 6 x columns x columns."""
        if len(columns) > _NARROW:
            return np.zeros((6, 0, 0))
        sums = np.zeros((6, len(columns), len(columns)))
        used = np.flatnonzero([column.type in ("numeric", "boolean") for column in columns])
        if len(used) > 1:
            scales = np.array([guess.scaling for guess in self.guesses.values()])
            x, y = np.triu_indices(len(used), 1)
            with np.errstate(all="ignore"):
                values = [columns[position].values for position in used.tolist()]
                sums[:, used[x], used[y]] = chunk_sums(values, scales[used], x, y)
        return sums


def profile_parts(parts: Parts, rules: Rules) -> list[Profile]:
    if not parts.names:
        return []
    most = max(FEWEST_LISTED, VALUES_LISTED // len(parts.names))
    guesses = dict(zip(parts.names, guess_cuts(parts, rules, most), strict=True))
    profiles: dict[str, Profile] = {}
    parts.loaded = {}
    while len(profiles) < len(guesses):
        facts = _read(parts, guesses, rules)
        inquiries = {
            name: settle_values(own, guesses[name], rules, most)
            if own.header.ordered
            else settle_levels(own, rules, most)
            for name, own in facts.items()
            if own.regular and name not in profiles
        }
        irregular = [name for name, own in facts.items() if not own.regular]
        for name, tally in in_rounds(inquiries, partial(_ask, parts)).items():
            if tally is None:
                guesses[name] = guesses[name].dropped(facts[name].ends)
            elif isinstance(tally, LevelTally) and _reads_otherwise(
                parts.reader([name]), name, tally
            ):
                irregular.append(name)
            else:
                profiles[name] = _profile(facts[name], tally, rules)
        for column in parts.whole([name for name in irregular if name not in profiles]):
            parts.loaded[column.name] = column
            profiles[column.name] = profile_column(column, rules)
    parts.correlations = {
        pair: r for pair, r in parts.correlations.items() if pair.isdisjoint(parts.loaded)
    }
    return [profiles[name] for name in parts.names]


def _read(parts: Parts, guesses: Mapping[str, Guess], rules: Rules) -> dict[str, Facts]:
    work = _Drafting(parts.reader(parts.names), guesses, isinstance(rules.classes, ClassicClasses))
    parts.drafts, lengths = [], []
    total: list[Facts] = []
    products: Any = 0
    with np.errstate(all="ignore"):
        for kept, (facts, sums) in parts.workers.keep(work, parts.items, "Reading"):
            parts.drafts.append(kept)
            lengths.append(facts[0].rows)
            if not total or not total[0].rows:  # An empty part may not know its types.
                total = facts
            elif facts[0].rows:
                total = [a + b for a, b in zip(total, facts, strict=True)]
            products = products + sums
        # The guess's scale may have been far out. A pair that is left out here is done later.
        r = np.where(np.isfinite(products[3] * products[4]), pearson(*products), np.nan)
    names = list(guesses)
    parts.starts = [0, *accumulate(lengths)]
    parts.correlations = {frozenset((names[x], names[y])): r[x, y] for x, y in np.argwhere(r == r)}
    return dict(zip(names, total, strict=True))


def _ask(parts: Parts, questions: Mapping[str, Question]) -> dict[str, Any]:
    def work(chunk: Drafts, number: int) -> list[Any]:
        return [question.ask(chunk[name], number) for name, question in questions.items()]

    def merged() -> list[Any]:
        by_column = zip(questions.values(), zip(*replies, strict=True), strict=True)
        return list(parts.workers.local.map(lambda own: own[0].merge(list(own[1])), by_column))

    replies: list[list[Any]] = []
    held = 0
    for reply in parts.workers.visit(work, parts.drafts, "Finding classes"):
        replies.append(reply)
        held += sum(map(_size, reply))
        if held > _MOST_VALUES_UNMERGED or len(replies) > _ANSWERS_MERGED_AT_ONCE:
            replies, held = [merged()], 0
    return dict(zip(questions, merged(), strict=True))


def _size(answer: Any) -> int:
    return answer.distinct if isinstance(answer, Tally) else math.prod(answer.shape)


def _reads_otherwise(reader: Reader, name: str, tally: LevelTally) -> bool:
    """Whether levels that were text in every chunk are numbers or dates when seen together."""
    column = reader.convert(name, pl.Series(tally.levels, dtype=pl.String))
    return bool(tally.levels) and column.ordered


def _profile(facts: Facts, tally: Tally | LevelTally, rules: Rules) -> Profile:
    profile = profile_tally(facts.header, tally, rules)
    if isinstance(tally, LumpedTally) and tally.distinct < tally.present and not profile.note:
        return replace(profile, note="distinct values estimated")
    return profile


def encode_parts(parts: Parts, profiles: Sequence[Profile]) -> CodedTable:
    """`profiles` are some of those from the last `profile_parts`."""
    workers, starts = parts.workers, parts.starts
    sizes = CodedTable(profiles, []).sizes
    loaded = {
        p.name: class_numbers(parts.loaded[p.name], p) for p in profiles if p.name in parts.loaded
    }
    cells = (int(sizes.sum()) ** 2 - int(sizes @ sizes)) // 2
    worthwhile = workers.client is not None or len(sizes) <= _NARROW
    ahead = worthwhile and 0 < cells <= _MOST_CELLS_COUNTED_AHEAD
    x, y = np.triu_indices(len(sizes) if ahead else 0, 1)

    def work(drafts: Drafts, number: int) -> tuple[Codes, Tables | None]:
        first, end = starts[number : number + 2]
        codes = empty_codes(profiles, end - first)
        for own, profile in zip(codes, profiles, strict=True):
            if profile.name in loaded:
                own[:] = loaded[profile.name][first:end]
            elif len(own):
                drafts[profile.name].write_codes(profile, own)
        return codes, count_chunk(codes, sizes, x, y) if ahead else None

    items: list[Kept[Codes]] = []

    def counted() -> Iterator[Tables]:
        for kept, own in workers.keep(work, parts.drafts, "Counting" if ahead else "Encoding"):
            items.append(kept)
            yield from [own] if own else []

    tables = Tables.total(counted(), sizes[x], sizes[y])
    if workers.client is not None and (not ahead or starts[-1] * len(sizes) <= CODES_GATHERED):
        fetched = workers.visit(lambda codes, _: codes, items, "Fetching codes")
        items, workers = list(map(Shelf().put, fetched)), workers.local
    lengths = np.diff(starts).tolist()
    return CodedTable(profiles, KeptChunks(items, lengths, workers, tables if ahead else None))
