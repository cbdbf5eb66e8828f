"""The three ways to choose or drop a target: `~/init`, `~/init_box` and `~/reset`."""

from geometry_msgs.msg import PolygonStamped
import numpy as np
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.task import Future
from sensor_msgs.srv import SetCameraInfo
from std_srvs.srv import Trigger

from sparse_tracker_ros.geometry import Box
from sparse_tracker_ros.stream.history import seconds
from sparse_tracker_ros.stream.pipeline import Pipeline
from sparse_tracker_ros.stream.requests import Selection


class Commands:
    """Passes each request on to the pipeline."""

    def __init__(self, node: Node, pipeline: Pipeline) -> None:
        self._node = node
        self._pipeline = pipeline
        self._boxes = node.create_subscription(PolygonStamped, '~/init_box', self._on_box, 1)
        # While a call waits, images must keep coming, and so must further calls: a reset can
        # cancel only those that have been taken.
        node.create_service(
            SetCameraInfo, '~/init', self._on_init, callback_group=ReentrantCallbackGroup())
        # Services are served in this order, so when both are pending the reset has the last word.
        node.create_service(Trigger, '~/reset', self._on_reset)

    async def _on_init(self, request: SetCameraInfo.Request,
                       response: SetCameraInfo.Response) -> SetCameraInfo.Response:
        info, roi = request.camera_info, request.camera_info.roi
        box = Box(*map(float, (roi.x_offset, roi.y_offset, roi.width, roi.height)))
        answer = Future(executor=self._node.executor)
        self._pipeline.choose(
            Selection(box, seconds(info.header.stamp), (info.width, info.height)),
            answer.set_result)
        response.success, response.status_message = await answer
        return response

    def _on_box(self, message: PolygonStamped) -> None:
        if not message.polygon.points:  # The detector sees nothing.
            return
        try:
            box = _bounding_box(message)
        except ValueError as error:
            self._ignore_box(str(error))
        else:
            self._pipeline.offer(Selection(box, seconds(message.header.stamp)), self._ignore_box)

    def _ignore_box(self, reason: str) -> None:
        self._pipeline.warn(f'Ignoring a box on {self._boxes.topic_name}: {reason}')

    def _on_reset(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self._pipeline.reset()
        response.success, response.message = True, 'stopped tracking'
        return response


def _bounding_box(message: PolygonStamped) -> Box:
    points = message.polygon.points
    if len(points) not in (2, 4):
        raise ValueError(f'it has {len(points)} points: send two opposite corners, or all four')
    corners = np.array([(point.x, point.y) for point in points])
    if not np.isfinite(corners).all():
        raise ValueError('a corner is not finite')
    return Box(*corners.min(axis=0).tolist(), *np.ptp(corners, axis=0).tolist())
