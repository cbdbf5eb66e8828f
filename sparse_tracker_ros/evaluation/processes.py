"""Spread jobs over the cores, one thread to each."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
import multiprocessing
import signal
from typing import TypeVar

import cv2
from threadpoolctl import threadpool_limits

Job = TypeVar('Job')
Answer = TypeVar('Answer')


def use_one_thread() -> None:
    """Keep OpenCV and BLAS in this process to one thread."""
    cv2.setNumThreads(1)
    threadpool_limits(1)


def spread(work: Callable[[Job], Answer], jobs: Sequence[Job],
           workers: int) -> Iterator[tuple[Job, Answer]]:
    """Yield each job with its answer as it ends. An error or Ctrl-C stops all the others."""
    workers = min(workers, len(jobs))
    if workers <= 1:
        yield from ((job, work(job)) for job in jobs)
        return
    earlier = set(multiprocessing.active_children())
    # A forked copy of a process with OpenCV's threads can deadlock.
    with ProcessPoolExecutor(workers, multiprocessing.get_context('spawn'),
                             use_one_thread) as pool:
        # The workers inherit this, which spares the user a traceback from each on Ctrl-C.
        handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
        try:
            futures = {pool.submit(work, job): job for job in jobs}
        finally:
            signal.signal(signal.SIGINT, handler)
        try:
            for future in as_completed(futures):
                yield futures[future], future.result()
        except BaseException:
            for worker in set(multiprocessing.active_children()) - earlier:
                worker.terminate()
            raise
