"""Share a frame's work between threads, without letting the thread count change any result."""

from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Generic, TypeVar

Item = TypeVar('Item')
Output = TypeVar('Output')


class Workers:
    """The calling thread, and one more if `threads` allows: the searches come in two halves."""

    def __init__(self, threads: int) -> None:
        # Its thread sleeps while idle, and ends when this object is dropped.
        self._pool = ThreadPoolExecutor(1, 'sparse_tracker') if threads > 1 else None

    def start(self, work: Callable[[], Output]) -> 'Future[Output]':
        """Start `work` on the other thread, or do it now if there is none."""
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


class Training(Generic[Output]):
    """A model that is trained one piece a frame, so that no frame pays for all of it.

    A training job is a generator that yields between pieces and returns the model. It must not
    read the image, which belongs to the caller again once `update` returns.
    """

    def __init__(self, workers: Workers, first_job: Generator[None, None, Output]) -> None:
        self._workers = workers
        self._job: Generator[None, None, Output] | None = first_job
        self._piece: Future[None] | None = None
        while self._job is not None:
            self._run_piece()
        self.model: Output = self._newest

    def advance(self, next_job: Callable[[], Generator[None, None, Output]]) -> None:
        """Take up what the last piece finished, and start the next piece, or the next job."""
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
