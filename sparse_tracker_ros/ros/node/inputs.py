"""The three subscriptions, each kept compatible with whoever publishes on its topic."""

from collections.abc import Callable
import sys
from typing import Any, NamedTuple

from cv_bridge import CvBridge
import numpy as np
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.subscription import Subscription, SubscriptionEventCallbacks
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from sparse_tracker_ros.media.encodings import ImageDecoder, needs_no_conversion, warm_up_depth
from sparse_tracker_ros.stream.settings import Settings

# Humble does not tell a callback a message's number in its publisher's sequence.
_HAS_MESSAGE_INFO = hasattr(Subscription, 'CallbackType')


class Input:
    """One subscription, made again whenever its publishers call for another QoS.

    A reliable subscriber gets nothing from a best-effort camera, and a best-effort one loses
    many large frames from a reliable camera. `callback` gets a message and its number, or None.
    """

    def __init__(self, node: Node, message_type: type, topic: str,
                 callback: Callable[[Any, int | None], None], queue: int = 1) -> None:
        self.topic = topic
        self.message_type = message_type
        self.is_incompatible = False
        self._node = node
        self._callback = callback
        self._queue = queue
        self._subscription: Subscription | None = None
        self._policies: tuple[Any, ...] = ()

    def connect(self, reliability: str) -> None:
        """Subscribe, or check that the subscription still suits. Call it regularly."""
        offers = [info.qos_profile for info in self._node.get_publishers_info_by_topic(self.topic)]
        has_best_effort = any(qos.reliability == ReliabilityPolicy.BEST_EFFORT for qos in offers)
        self.is_incompatible = has_best_effort and reliability == 'reliable'
        is_reliable = reliability == 'reliable' or reliability == 'auto' and not has_best_effort
        # A calibration may be sent once and latched, but a latched image would be stale.
        is_latched = self.message_type is CameraInfo and bool(offers) and all(
            qos.durability == DurabilityPolicy.TRANSIENT_LOCAL for qos in offers)
        if (is_reliable, is_latched) != self._policies:
            self.disconnect()
            self._subscribe(is_reliable, is_latched)

    def disconnect(self) -> None:
        if self._subscription is not None:
            self._node.destroy_subscription(self._subscription)
        self._subscription, self._policies = None, ()

    def _subscribe(self, is_reliable: bool, is_latched: bool) -> None:
        qos = QoSProfile(depth=self._queue)
        if not is_reliable:
            qos.reliability = ReliabilityPolicy.BEST_EFFORT
        if is_latched:
            qos.durability = DurabilityPolicy.TRANSIENT_LOCAL
        self._policies = is_reliable, is_latched
        # rclpy's own warning would say that nothing will arrive, just before we put that right.
        self._subscription = self._node.create_subscription(
            self.message_type, self.topic,
            self._on_numbered if _HAS_MESSAGE_INFO else self._on_unnumbered, qos,
            event_callbacks=SubscriptionEventCallbacks(use_default_callbacks=False))

    def _on_numbered(self, message: Any, info: dict[str, Any]) -> None:
        self._callback(message, info.get('publication_sequence_number'))

    def _on_unnumbered(self, message: Any) -> None:
        self._callback(message, None)


class Inputs(NamedTuple):
    image: Input
    camera_info: Input
    depth: Input


def create_inputs(node: Node, settings: Settings, on_image: Callable[..., None],
                  on_camera_info: Callable[..., None], on_depth: Callable[..., None]) -> Inputs:
    """Return the inputs, unconnected, on the topics that the user's remappings give."""
    image, info, depth = map(node.resolve_topic_name, ('image', 'camera_info', 'depth'))
    # Remapping a name to its own default shows only on the command line.
    if (info == node.resolve_topic_name('camera_info', only_expand=True)
            and f'camera_info:={info}' not in sys.argv):
        info = image.rpartition('/')[0] + '/camera_info'
    if settings.depth_transport != 'raw':
        warm_up_depth()
    # With a queue of one, the next image taken is always the newest.
    return Inputs(
        Input(node, *_transported(image, settings.image_transport), on_image),
        Input(node, CameraInfo, info, on_camera_info),
        Input(node, *_transported(depth, settings.depth_transport), on_depth, queue=3))


def _transported(topic: str, transport: str) -> tuple[type, str]:
    return (Image, topic) if transport == 'raw' else (CompressedImage, f'{topic}/{transport}')


def explain_silence(node: Node, image: Input) -> str:
    """Say, from the ROS graph, why no images may be coming."""
    if image.is_incompatible:
        return 'its publisher is best effort and reliability is reliable: set reliability to auto'
    wanted = f'sensor_msgs/msg/{image.message_type.__name__}'
    offered = {info.topic_type for info in node.get_publishers_info_by_topic(image.topic)}
    if wanted in offered:
        return 'it has a publisher, which is silent, sends bad images, or loses them on the way'
    if offered:
        return (f'it carries {min(offered)}, not {wanted}: remap image to the base topic, '
                'and choose with image_transport')
    others = [name for name, types in node.get_topic_names_and_types()
              if {'sensor_msgs/msg/Image', 'sensor_msgs/msg/CompressedImage'} & set(types)
              and '/debug_image' not in name and node.count_publishers(name)]
    return 'nothing publishes there: ' + (
        f'remap image, or set image_transport, for one of {", ".join(sorted(others)[:8])}'
        if others else 'start the camera, and remap image to its topic')


class MessageDecoder(ImageDecoder):
    """Uses cv_bridge for the images that it reads rightly on every stack."""

    def __init__(self) -> None:
        super().__init__()
        self._bridge = CvBridge()

    def decode(self, message: Any) -> np.ndarray:
        if needs_no_conversion(message):
            return self._bridge.imgmsg_to_cv2(message)
        return super().decode(message)
