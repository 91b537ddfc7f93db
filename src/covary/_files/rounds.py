"""Many columns' inquiries, kept in step so that one pass over the rows answers them all."""

from collections.abc import Callable, Generator, Mapping
from typing import Any, TypeVar

Question = TypeVar("Question")
Outcome = TypeVar("Outcome")


def in_rounds(
    inquiries: Mapping[str, Generator[Question, Any, Outcome]],
    ask: Callable[[dict[str, Question]], Mapping[str, Any]],
) -> dict[str, Outcome]:
    """What each generator returns. `ask` answers all the questions that they yield in a round."""
    outcomes: dict[str, Outcome] = {}
    answers: Mapping[str, Any] = {}
    waiting = list(inquiries)
    while waiting:
        questions = {}
        for name in waiting:
            try:
                questions[name] = inquiries[name].send(answers.get(name))
            except StopIteration as end:
                outcomes[name] = end.value
        waiting, answers = list(questions), ask(questions) if questions else {}
    return outcomes
