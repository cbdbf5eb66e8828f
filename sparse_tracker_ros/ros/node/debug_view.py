"""The debug image, drawn and sent on a thread of its own so that no box waits for it."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
import math
import time

from rclpy.node import Node
from sensor_msgs.msg import CompressedImage, Image

from sparse_tracker_ros.media.drawing import draw_result
from sparse_tracker_ros.ros.node.outputs import create_output, header_of, is_read
from sparse_tracker_ros.ros.runtime.image_messages import jpeg_message, raw_message
from sparse_tracker_ros.stream.pipeline import Preview
from sparse_tracker_ros.stream.settings import CurrentSettings


class DebugView:
    """Publishes `~/debug_image` and its JPEG form."""

    def __init__(self, node: Node, settings: CurrentSettings) -> None:
        self._settings = settings
        self._raw = create_output(node, Image, '~/debug_image', 1)
        self._jpeg = create_output(node, CompressedImage, '~/debug_image/compressed', 1)
        self._thread = ThreadPoolExecutor(1, 'debug_image')
        self._job: Future[None] | None = None
        self._slot = -math.inf

    def show_if_due(self, get_preview: Callable[[], Preview | None]) -> None:
        """Draw if someone is looking, the rate cap allows it, and the last image has gone."""
        max_rate, now = self._settings().debug_rate, time.monotonic()
        period = 1 / max_rate if max_rate else 0.0
        if not (now >= self._slot + period and (self._job is None or self._job.done())
                and (is_read(self._raw) or is_read(self._jpeg)) and (preview := get_preview())):
            return
        if self._job is not None:
            self._job.result()  # A failure on that thread must not pass unseen.
        # Keeping to a schedule holds the cap on average, although images come at their own pace.
        self._slot = max(self._slot + period, now - period / 2)
        self._job = self._thread.submit(self._publish, preview)

    def close(self) -> None:
        self._thread.shutdown()

    def _publish(self, preview: Preview) -> None:
        picture = draw_result(preview.pixels, preview.result, preview.rate)
        header = header_of(preview.image)
        if is_read(self._raw):
            self._raw.publish(raw_message(picture, header))
        if is_read(self._jpeg):
            self._jpeg.publish(jpeg_message(picture, header))
