"""Lends one process's scorer to others on the same machine. They then share its batches, and load no PyTorch."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from multiprocessing import AuthenticationError
from multiprocessing.connection import Client, Connection, Listener
from threading import Event, Lock, Thread
from typing import Any

from vidtext.core.records.frames import Pixels
from vidtext.core.records.scoring import ModelInfo
from vidtext.networks.model_file import Part
from vidtext.scorers.network import NetworkScorer, Outputs

KEY_BYTES = 32
BACKLOG = 1024  # the borrowers all come at once


class BorrowedScorer(NetworkScorer):
    """It connects when it is first used, so it can be pickled and sent first."""

    def __init__(self, model: ModelInfo, device: str, batch_size: int, address: str, key: bytes) -> None:
        self.model, self.device, self.batch_size, self._address, self._key = model, device, batch_size, address, key
        self._turn = Lock()
        self._connection: Connection | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return BorrowedScorer, (self.model, self.device, self.batch_size, self._address, self._key)

    def outputs(self, part: Part, pictures: Sequence[Pixels]) -> list[Outputs]:
        with self._turn:
            self._connection = self._connection or Client(self._address, authkey=self._key)
            self._connection.send((part, pictures))
            answer: list[Outputs] | Exception = self._connection.recv()
        if isinstance(answer, Exception):
            raise answer
        return answer


@contextmanager
def lending(scorer: NetworkScorer) -> Iterator[BorrowedScorer]:
    """Over a Unix socket or a named pipe, to those who hold the key."""
    key, is_over = os.urandom(KEY_BYTES), Event()

    def admit() -> None:
        while not is_over.is_set():
            with suppress(AuthenticationError, EOFError, OSError):  # a borrower may be killed at any moment
                Thread(target=serve, args=(scorer, listener.accept()), name="vidtext-lend", daemon=True).start()

    with Listener(backlog=BACKLOG, authkey=key) as listener:
        (door := Thread(target=admit, name="vidtext-admit", daemon=True)).start()
        try:
            yield BorrowedScorer(scorer.model, scorer.device, scorer.batch_size, listener.address, key)
        finally:
            is_over.set()
            with suppress(OSError):
                Client(listener.address).close()  # closing the listener would not wake it
                door.join()


def serve(scorer: NetworkScorer, connection: Connection) -> None:
    with connection, suppress(EOFError, OSError):
        while True:
            connection.send(answer_to(scorer, *connection.recv()))


def answer_to(scorer: NetworkScorer, part: Part, pictures: Sequence[Pixels]) -> list[Outputs] | Exception:
    try:
        return scorer.outputs(part, pictures)
    except Exception as error:
        return error
