"""Share a frame's work between threads, without letting the thread count change any result."""

from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Generic, TypeVar

import numpy as np

from sparse_tracker_ros.frame import DEFAULT_DT, Ticker

Item = TypeVar('Item')
Output = TypeVar('Output')


class Workers:
    """The calling thread, and as many more as `threads` allows.

    The searches come in two halves. Threads past the second share the rows of each half.
    """

    def __init__(self, threads: int) -> None:
        # Its threads sleep while idle, and end when this object is dropped.
        self._pool = ThreadPoolExecutor(threads - 1, 'sparse_tracker') if threads > 1 else None
        self._shares = max(threads // 2, 1)

    def start(self, work: Callable[[], Output]) -> 'Future[Output]':
        """Start `work` on another thread, or do it now if there is none."""
        if self._pool is not None:
            return self._pool.submit(work)
        done: Future[Output] = Future()
        done.set_result(work())
        return done

    def both(self, work: Callable[[Item], Output], halves: Sequence[Item]) -> list[Output]:
        """Return `work` of each of two halves."""
        first, second = halves
        started = self.start(lambda: work(second))
        return [work(first), started.result()]

    def rows(self, work: Callable[[np.ndarray], np.ndarray], rows: np.ndarray) -> np.ndarray:
        """Return `work` of an array, where each row's answer depends on that row alone."""
        if self._shares == 1 or len(rows) < self._shares:
            return work(rows)
        first, *others = np.array_split(rows, self._shares)
        started = [self.start(partial(work, share)) for share in others]
        return np.concatenate([work(first), *(future.result() for future in started)])


class Training(Generic[Output]):
    """A model that is trained a piece every 1/30 s, so that no frame pays for all of it.

    A training job is a generator that yields between pieces and returns the model. It must not
    read the image, which belongs to the caller again once `update` returns.
    """

    def __init__(self, workers: Workers, first_job: Generator[None, None, Output]) -> None:
        self._workers, self._turns = workers, Ticker(DEFAULT_DT)
        self._job: Generator[None, None, Output] | None = first_job
        self._piece: Future[None] | None = None
        while self._job is not None:
            self._run_piece()
        self.model: Output = self._newest

    def advance(self, seconds: float,
                next_job: Callable[[], Generator[None, None, Output]]) -> None:
        """For each piece due, take up what the last one finished and start the next."""
        for _ in range(self._turns.advance(seconds)):
            if self._piece is not None:
                self._piece.result()
            self.model = self._newest
            if self._job is None:
                self._job = next_job()
            self._piece = self._workers.start(self._run_piece)

    def _run_piece(self) -> None:
        assert self._job is not None
        try:
            next(self._job)
        except StopIteration as finished:
            self._job, self._newest = None, finished.value
