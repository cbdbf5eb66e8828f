"""Builds trackers, with their kernels compiled, without holding up the one that is running."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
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

    def load(self, arguments: dict[str, Any]) -> NamedTracker:
        self._arguments = arguments
        tracker = self._build(arguments)
        # A full collection over Numba's many objects would cost several frames.
        gc.collect()
        gc.freeze()
        return tracker

    def reload(self, arguments: dict[str, Any], deliver: Callable[[NamedTracker], None]) -> None:
        """If the arguments have changed, deliver a new tracker later, from another thread."""
        if arguments != self._arguments:
            self._arguments = arguments
            self._thread.submit(self._rebuild, arguments, deliver)

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)

    def _rebuild(self, arguments: dict[str, Any], deliver: Callable[[NamedTracker], None]) -> None:
        try:
            if arguments is self._arguments:  # Loading a file changes one parameter at a time.
                deliver(self._build(arguments))
        except Exception:  # The thread pool would swallow it.
            self._logger.error(f'Keeping the old tracker: {traceback.format_exc()}')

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
