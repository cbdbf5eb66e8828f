"""The three ways to choose or drop a target: `~/init`, `~/init_box` and `~/reset`."""

from collections.abc import Callable
import time

from geometry_msgs.msg import PolygonStamped
import numpy as np
from rclpy.callback_groups import MutuallyExclusiveCallbackGroup
from rclpy.node import Node
from rclpy.task import Future
from sensor_msgs.srv import SetCameraInfo
from std_srvs.srv import Trigger

from sparse_tracker_ros.geometry import Box
from sparse_tracker_ros.stream.history import seconds
from sparse_tracker_ros.stream.live_tracker import Follower, Selection

# A small request can overtake the large image that it names.
MAX_WAIT_SECONDS = 0.25


class Commands:
    """`start` returns what it did or raises ValueError; `warn` hears of refused detections."""

    def __init__(self, node: Node, follower: Follower, start: Callable[[Selection, bool], str],
                 stop: Callable[[], None], warn: Callable[[str], None]) -> None:
        self._node = node
        self._follower = follower
        self._start = start
        self._stop = stop
        self._warn = warn
        self._sleepers: list[Future] = []
        node.create_service(Trigger, '~/reset', self._on_reset)
        # Each has a group of its own, so that images keep coming while it waits for one.
        self._boxes = node.create_subscription(
            PolygonStamped, '~/init_box', self._on_box, 1,
            callback_group=MutuallyExclusiveCallbackGroup())
        node.create_service(
            SetCameraInfo, '~/init', self._on_init,
            callback_group=MutuallyExclusiveCallbackGroup())

    def wake(self) -> None:
        """Let waiting requests look again. Call it on each image, and regularly."""
        while self._sleepers:
            self._sleepers.pop().set_result(None)

    async def _on_init(self, request: SetCameraInfo.Request,
                       response: SetCameraInfo.Response) -> SetCameraInfo.Response:
        info, roi = request.camera_info, request.camera_info.roi
        box = Box(*map(float, (roi.x_offset, roi.y_offset, roi.width, roi.height)))
        selection = Selection(box, seconds(info.header.stamp), (info.width, info.height))
        await self._wait_for_image(selection.stamp)
        try:
            response.status_message = self._start(selection, True)
            response.success = True
        except ValueError as error:
            response.status_message = str(error)
        return response

    async def _on_box(self, message: PolygonStamped) -> None:
        if not message.polygon.points:  # The detector sees nothing.
            return
        try:
            selection = Selection(_bounding_box(message), seconds(message.header.stamp))
            await self._wait_for_image(selection.stamp)
            if not self._follower.agrees_with(selection):
                self._start(selection, False)
        except ValueError as error:
            self._warn(f'Ignoring a box on {self._boxes.topic_name}: {error}')

    def _on_reset(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self._stop()
        response.success, response.message = True, 'stopped tracking'
        return response

    async def _wait_for_image(self, stamp: float) -> None:
        deadline = time.monotonic() + MAX_WAIT_SECONDS
        while not self._follower.history.reaches(stamp) and time.monotonic() < deadline:
            sleeper = Future(executor=self._node.executor)
            self._sleepers.append(sleeper)
            await sleeper


def _bounding_box(message: PolygonStamped) -> Box:
    points = message.polygon.points
    if len(points) not in (2, 4):
        raise ValueError(f'it has {len(points)} points: send two opposite corners, or all four')
    corners = np.array([(point.x, point.y) for point in points])
    if not np.isfinite(corners).all():
        raise ValueError('a corner is not finite')
    return Box(*corners.min(axis=0).tolist(), *np.ptp(corners, axis=0).tolist())
