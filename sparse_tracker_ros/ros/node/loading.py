"""Builds trackers, with their kernels compiled, without holding up the one that is running."""

from concurrent.futures import Future, ThreadPoolExecutor
import gc
import time
import traceback
from typing import Any

import cv2
from threadpoolctl import threadpool_limits

from sparse_tracker_ros.stream.live_tracker import NamedTracker
from sparse_tracker_ros.tracking import create_tracker


class TrackerLoader:
    """`arguments` are the keywords of `create_tracker`."""

    def __init__(self, logger: Any) -> None:
        self._logger = logger
        self._arguments: dict[str, Any] = {}
        self._thread = ThreadPoolExecutor(1, 'tracker_loader')
        self._job: Future[NamedTracker] | None = None

    def load(self, arguments: dict[str, Any]) -> NamedTracker:
        self._arguments = arguments
        tracker = self._build(arguments)
        # A full collection over Numba's many objects would cost several frames.
        gc.collect()
        gc.freeze()
        return tracker

    def reload(self, arguments: dict[str, Any]) -> None:
        """If the arguments have changed, build a new tracker on another thread."""
        if arguments != self._arguments:
            self._arguments = arguments
            if self._job is not None:  # Loading a file changes one parameter at a time.
                self._job.cancel()
            self._job = self._thread.submit(self._build, arguments)

    def take_reloaded(self) -> NamedTracker | None:
        """Return the new tracker, once, when it is ready."""
        if self._job is None or not self._job.done():
            return None
        job, self._job = self._job, None
        try:
            return job.result()
        except Exception:
            self._logger.error(f'Keeping the old tracker: {traceback.format_exc()}')
            return None

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)

    def _build(self, arguments: dict[str, Any]) -> NamedTracker:
        name, began = arguments['name'], time.monotonic()
        self._logger.info(f'Loading {name}; its kernels are compiled on first use, then cached')
        cv2.setNumThreads(1)
        tracker = create_tracker(**arguments)
        tracker.warm_up()
        # After the warm-up, so as to reach every BLAS that it loaded. Idle BLAS threads spin.
        threadpool_limits(1)
        self._logger.info(f'Kernels compiled: {name} took {time.monotonic() - began:.1f} s')
        return NamedTracker(name, tracker)
