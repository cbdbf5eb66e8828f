"""Call a tracker's `~/init` service."""

import math

from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, RegionOfInterest
from sensor_msgs.srv import SetCameraInfo

from sparse_tracker_ros.geometry import MAX_IMAGE_SIDE, Box
from sparse_tracker_ros.ros.runtime.process import spin_until

PATIENCE_SECONDS = 5.0


def region_of(box: Box) -> RegionOfInterest:
    """Return a box in whole pixels, less any part that the message's fields cannot hold."""
    if not all(map(math.isfinite, box)):
        raise ValueError(f'a box is four finite numbers, not {tuple(box)}')
    x, y, width, height = box.clipped(MAX_IMAGE_SIDE, MAX_IMAGE_SIDE)
    if width <= 0 or height <= 0:
        raise ValueError(f'the box {tuple(box)} is empty or outside the image')
    return RegionOfInterest(
        x_offset=round(x), y_offset=round(y), width=round(width), height=round(height))


class InitClient:
    """A client of the named tracker node."""

    def __init__(self, node: Node, tracker: str = 'sparse_tracker') -> None:
        self._logger = node.get_logger()
        self._client = node.create_client(SetCameraInfo, f'{tracker}/init')
        self._name = node.resolve_service_name(f'{tracker}/init')

    def is_ready(self) -> bool:
        """Whether the service has appeared, which it does once the kernels are compiled."""
        return self._client.service_is_ready()

    def call(self, target: CameraInfo) -> str:
        """Start tracking `target.roi`. Return the answer, or raise ValueError with the refusal."""
        while not spin_until(self.is_ready, PATIENCE_SECONDS):
            self._logger.info(f'Waiting for {self._name}; is the tracker running?')
        answer = self._client.call_async(SetCameraInfo.Request(camera_info=target))
        if not spin_until(answer.done, 2 * PATIENCE_SECONDS):
            raise TimeoutError(f'{self._name} did not answer')
        if not answer.result().success:
            raise ValueError(answer.result().status_message)
        return answer.result().status_message
