"""Makes one batch of what several threads ask for at about the same time. Nobody waits for a batch to fill."""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from itertools import islice
from threading import Lock


class Gathering[Question, Answer]:
    """`work` runs on one caller's thread at a time, for all who came while the call before was running."""

    def __init__(self, work: Callable[[list[Question]], list[Answer]]) -> None:
        self._work, self._turn = work, Lock()
        self._waiting: deque[tuple[Sequence[Question], Future[list[Answer]]]] = deque()

    def __call__(self, questions: Sequence[Question]) -> list[Answer]:
        if not questions:
            return []
        own: Future[list[Answer]] = Future()
        self._waiting.append((questions, own))
        with self._turn:
            if not own.done():
                self._serve([self._waiting.popleft() for _ in range(len(self._waiting))])
        return own.result()

    def _serve(self, calls: list[tuple[Sequence[Question], Future[list[Answer]]]]) -> None:
        try:
            answers = iter(self._work([question for questions, _ in calls for question in questions]))
        except BaseException as error:
            for _, future in calls:
                future.set_exception(error)
        else:
            for questions, future in calls:
                future.set_result(list(islice(answers, len(questions))))
