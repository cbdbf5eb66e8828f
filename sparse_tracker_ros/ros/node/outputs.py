"""Publishes the box, the state and the pose. No message is built for a topic that nobody reads."""

import math
from typing import Any

from geometry_msgs.msg import (
    Point,
    Point32,
    PolygonStamped,
    Pose,
    PoseStamped,
    Quaternion,
    TransformStamped,
    Vector3,
)
import numpy as np
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.publisher import Publisher, PublisherEventCallbacks
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.time import Time
from std_msgs.msg import ColorRGBA, Float32, Header, String
from visualization_msgs.msg import Marker, MarkerArray

from sparse_tracker_ros.result import State
from sparse_tracker_ros.spatial.lens import facing_away
from sparse_tracker_ros.stream.history import ReceivedImage
from sparse_tracker_ros.stream.listener import Listener
from sparse_tracker_ros.stream.live_tracker import TrackedImage
from sparse_tracker_ros.stream.locator import Fix, Locator
from sparse_tracker_ros.stream.settings import CurrentSettings

try:
    from tf2_msgs.msg import TFMessage
except ImportError:
    TFMessage = None
try:
    from vision_msgs.msg import Detection2D, Detection2DArray, ObjectHypothesisWithPose
except ImportError:
    Detection2DArray = None

HAS_TF = TFMessage is not None
HAS_DETECTIONS = Detection2DArray is not None
UNKNOWN_VARIANCE = 1e6  # Large enough that any filter gives the value no weight


def create_output(node: Node, message_type: type, topic: str, qos: Any = 10) -> Publisher:
    """Return a reliable publisher without event handlers, which the executor polls every frame."""
    return node.create_publisher(
        message_type, topic, qos,
        event_callbacks=PublisherEventCallbacks(use_default_callbacks=False))


def is_read(publisher: Publisher | None) -> bool:
    return publisher is not None and publisher.get_subscription_count() > 0


def header_of(image: ReceivedImage) -> Header:
    """Return the header of every output that comes from an image."""
    header = image.message.header
    if image.new_stamp is not None:
        return Header(stamp=Time(seconds=image.new_stamp).to_msg(), frame_id=image.frame_id)
    if image.frame_id != header.frame_id:
        return Header(stamp=header.stamp, frame_id=image.frame_id)
    return header


class Outputs(Listener):
    """Every output but the debug image and the diagnostics."""

    def __init__(self, node: Node, settings: CurrentSettings) -> None:
        self._settings = settings
        self._name = f'{node.get_namespace()}/{node.get_name()}'.strip('/').replace('/', '_')
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self._state = create_output(node, String, '~/state', latched)
        self._target_id = create_output(node, String, '~/target_id', latched)
        self._chosen_id = create_output(node, String, '~/chosen_id', latched)
        self._box = create_output(node, PolygonStamped, '~/box_pixels')
        self._confidence = create_output(node, Float32, '~/confidence')
        self._marker = create_output(node, MarkerArray, '~/box_marker')
        self._pose = create_output(node, PoseStamped, '~/pose')
        self._detections: Any = (
            create_output(node, Detection2DArray, '~/detections') if HAS_DETECTIONS else None)
        self._tf: Any = create_output(node, TFMessage, '/tf', 100) if HAS_TF else None
        self._id = ''
        self._shown: Header | None = None  # Of the box that subscribers still believe in
        if not HAS_DETECTIONS:
            node.get_logger().info('vision_msgs is not installed, so there is no ~/detections')

    @property
    def wants_positions(self) -> bool:
        return self._settings().publish_tf or is_read(self._pose)

    def on_state(self, state: str) -> None:
        self._state.publish(String(data=state))
        if state != State.TRACKING and self._shown is not None:  # No image will take it back.
            self._publish_nothing_seen(self._shown, 0.0)

    def on_target(self, target_id: str) -> None:
        self._id = target_id
        self._target_id.publish(String(data=target_id))

    def on_choice(self, target_id: str) -> None:
        self._chosen_id.publish(String(data=target_id))

    def on_result(self, tracked: TrackedImage) -> None:
        header, result = header_of(tracked.image), tracked.result
        if result.state != State.TRACKING:
            self._publish_nothing_seen(header, result.confidence)
            return
        self._shown = header
        if is_read(self._box):
            message = PolygonStamped(header=header)
            message.polygon.points = [Point32(x=float(x), y=float(y)) for x, y in result.corners]
            self._box.publish(message)
        self._publish_confidence(result.confidence)

    def on_fix(self, fix: Fix) -> None:
        header, settings = header_of(fix.image), self._settings()
        if is_read(self._pose):
            self._pose.publish(PoseStamped(header=header, pose=_pose_at(fix.position)))
        if settings.publish_tf and is_read(self._tf):
            transform = TransformStamped(
                header=header, child_frame_id=settings.target_frame or f'{self._name}_target')
            x, y, z = fix.position.tolist()
            transform.transform.translation = Vector3(x=x, y=y, z=z)
            transform.transform.rotation = _pose_at(fix.position).orientation
            self._tf.publish(TFMessage(transforms=[transform]))

    def on_seen(self, tracked: TrackedImage, locator: Locator) -> None:
        if is_read(self._detections):
            self._publish_detection(tracked, locator.estimate(tracked))
        if is_read(self._marker) and (outline := locator.outline(tracked)) is not None:
            self._publish_marker(header_of(tracked.image), outline.tolist())

    def _publish_nothing_seen(self, header: Header, confidence: float) -> None:
        self._shown = None
        if is_read(self._box):
            self._box.publish(PolygonStamped(header=header))
        self._publish_confidence(confidence)
        if is_read(self._marker):
            gone = Marker(header=header, ns=self._name, action=Marker.DELETE)
            self._marker.publish(MarkerArray(markers=[gone]))
        if is_read(self._detections):
            self._detections.publish(Detection2DArray(header=header))

    def _publish_marker(self, header: Header, outline: list[list[float]]) -> None:
        marker = Marker(
            header=header, ns=self._name, type=Marker.LINE_STRIP,
            points=[Point(x=x, y=y, z=z) for x, y, z in [*outline, outline[0]]],
            scale=Vector3(x=0.006 * outline[0][2]), color=ColorRGBA(r=0.2, g=0.9, b=0.3, a=1.0),
            # rviz drops it by itself if this node dies.
            lifetime=Duration(seconds=self._settings().image_timeout + 1).to_msg())
        self._marker.publish(MarkerArray(markers=[marker]))

    def _publish_detection(self, tracked: TrackedImage, fix: Fix | None) -> None:
        result, guess = tracked.result, ObjectHypothesisWithPose()
        guess.hypothesis.class_id, guess.hypothesis.score = 'target', float(result.confidence)
        covariance = np.eye(6) * UNKNOWN_VARIANCE  # The target's own turn is never measured.
        if fix is None:
            guess.pose.pose.position = Point(x=math.nan, y=math.nan, z=math.nan)
        else:
            guess.pose.pose, covariance[:3, :3] = _pose_at(fix.position), fix.covariance
        guess.pose.covariance = covariance.ravel()
        detection = Detection2D(header=header_of(tracked.image), id=self._id, results=[guess])
        box, (top_left, top_right, bottom_right, _) = detection.bbox, result.corners
        box.center.position.x, box.center.position.y = map(float, result.box.centre)
        box.center.theta = math.atan2(top_right[1] - top_left[1], top_right[0] - top_left[0])
        box.size_x, box.size_y = math.dist(top_left, top_right), math.dist(top_right, bottom_right)
        self._detections.publish(Detection2DArray(header=detection.header, detections=[detection]))

    def _publish_confidence(self, confidence: float) -> None:
        if is_read(self._confidence):
            self._confidence.publish(Float32(data=float(confidence)))


def _pose_at(position: np.ndarray) -> Pose:
    return Pose(position=Point(**dict(zip('xyz', position.tolist()))),
                orientation=Quaternion(**dict(zip('xyzw', facing_away(position)))))
