"""The debug image, drawn and sent on a thread of its own so that no box waits for it."""

from concurrent.futures import Future, ThreadPoolExecutor
import math
import time

import numpy as np
from rclpy.node import Node
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header

from sparse_tracker_ros.media.drawing import draw_result
from sparse_tracker_ros.result import Result
from sparse_tracker_ros.ros.node.outputs import create_output, is_read
from sparse_tracker_ros.ros.runtime.image_messages import jpeg_message, raw_message


class DebugView:
    """Publishes `~/debug_image` and its JPEG form. Call `show` only when `is_due`."""

    def __init__(self, node: Node) -> None:
        self._raw = create_output(node, Image, '~/debug_image', 1)
        self._jpeg = create_output(node, CompressedImage, '~/debug_image/compressed', 1)
        self._thread = ThreadPoolExecutor(1, 'debug_image')
        self._job: Future[None] | None = None
        self._slot = -math.inf

    def is_due(self, max_rate: float) -> bool:
        """Say whether someone is looking, the rate cap allows it, and the last one has gone."""
        return (time.monotonic() >= self._slot + _period(max_rate)
                and (self._job is None or self._job.done())
                and (is_read(self._raw) or is_read(self._jpeg)))

    def show(self, header: Header, pixels: np.ndarray, result: Result | None,
             rate: float | None, max_rate: float) -> None:
        if self._job is not None:
            self._job.result()  # A failure on that thread must not pass unseen.
        # Keeping to a schedule holds the cap on average, although frames come at their own pace.
        period = _period(max_rate)
        self._slot = max(self._slot + period, time.monotonic() - period / 2)
        self._job = self._thread.submit(self._publish, header, pixels, result, rate)

    def close(self) -> None:
        self._thread.shutdown()

    def _publish(self, header: Header, pixels: np.ndarray, result: Result | None,
                 rate: float | None) -> None:
        picture = draw_result(pixels, result, rate)
        if is_read(self._raw):
            self._raw.publish(raw_message(picture, header))
        if is_read(self._jpeg):
            self._jpeg.publish(jpeg_message(picture, header))


def _period(max_rate: float) -> float:
    return 1 / max_rate if max_rate else 0.0
