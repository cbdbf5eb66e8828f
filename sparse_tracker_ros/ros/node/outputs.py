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
from std_msgs.msg import ColorRGBA, Float32, Header, String
from visualization_msgs.msg import Marker, MarkerArray

from sparse_tracker_ros.result import Result
from sparse_tracker_ros.spatial.lens import facing_away
from sparse_tracker_ros.stream.live_tracker import Sighting
from sparse_tracker_ros.stream.locator import Fix, Locator
from sparse_tracker_ros.stream.settings import Settings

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
UNRANGED_MARKER_DEPTH = 1.0
# These two go out with the box, so when depth is late they use the last range, up to this old.
MARKER_RANGE_SECONDS = 1.0
DETECTION_RANGE_SECONDS = 0.11


def create_output(node: Node, message_type: type, topic: str, qos: Any = 10) -> Publisher:
    """Return a reliable publisher without event handlers, which the executor polls every frame."""
    return node.create_publisher(
        message_type, topic, qos,
        event_callbacks=PublisherEventCallbacks(use_default_callbacks=False))


def is_read(publisher: Publisher | None) -> bool:
    return publisher is not None and publisher.get_subscription_count() > 0


class Outputs:
    """Every output but the debug image and the diagnostics."""

    def __init__(self, node: Node, settings: Settings) -> None:
        self.settings = settings
        self.state = ''
        self._name = f'{node.get_namespace()}/{node.get_name()}'.strip('/').replace('/', '_')
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self._state = create_output(node, String, '~/state', latched)
        self._target_id = create_output(node, String, '~/target_id', latched)
        self._chosen_id = create_output(node, String, '~/chosen_id', latched)
        self._id: str | None = None
        self._box = create_output(node, PolygonStamped, '~/box_pixels')
        self._confidence = create_output(node, Float32, '~/confidence')
        self._marker = create_output(node, MarkerArray, '~/box_marker')
        self._pose = create_output(node, PoseStamped, '~/pose')
        self._detections: Any = (
            create_output(node, Detection2DArray, '~/detections') if HAS_DETECTIONS else None)
        self._tf: Any = create_output(node, TFMessage, '/tf', 100) if HAS_TF else None
        self._shown: Header | None = None  # Of the box that subscribers still believe in

    @property
    def is_pose_wanted(self) -> bool:
        return self.settings.publish_tf or is_read(self._pose)

    def publish_state(self, state: str) -> None:
        self.state = state
        self._state.publish(String(data=state))

    def publish_target(self, target_id: str) -> None:
        if target_id != self._id:
            self._id = target_id
            self._target_id.publish(String(data=target_id))

    def publish_choice(self, target_id: str) -> None:
        self._chosen_id.publish(String(data=target_id))

    def publish_box(self, header: Header, result: Result) -> None:
        self._shown = header
        if is_read(self._box):
            message = PolygonStamped(header=header)
            message.polygon.points = [Point32(x=float(x), y=float(y)) for x, y in result.corners]
            self._box.publish(message)
        self._publish_confidence(result.confidence)

    def publish_nothing_seen(self, header: Header, confidence: float) -> None:
        self._shown = None
        if is_read(self._box):
            self._box.publish(PolygonStamped(header=header))
        self._publish_confidence(confidence)
        if is_read(self._marker):
            gone = Marker(header=header, ns=self._name, action=Marker.DELETE)
            self._marker.publish(MarkerArray(markers=[gone]))
        if is_read(self._detections):
            self._detections.publish(Detection2DArray(header=header))

    def withdraw_box(self) -> None:
        """Take the last box back, when no new frame is going to."""
        if self._shown is not None:
            self.publish_nothing_seen(self._shown, 0.0)

    def publish_pose(self, fix: Fix) -> None:
        header = fix.frame.message.header
        if is_read(self._pose):
            self._pose.publish(PoseStamped(header=header, pose=_pose_at(fix.position)))
        if self.settings.publish_tf and is_read(self._tf):
            transform = TransformStamped(
                header=header, child_frame_id=self.settings.target_frame or f'{self._name}_target')
            x, y, z = fix.position.tolist()
            transform.transform.translation = Vector3(x=x, y=y, z=z)
            transform.transform.rotation = _pose_at(fix.position).orientation
            self._tf.publish(TFMessage(transforms=[transform]))

    def publish_marker(self, sighting: Sighting, locator: Locator) -> None:
        if not is_read(self._marker):
            return
        frame, corners = sighting.frame, sighting.result.corners
        depth = locator.recent_depth(frame, MARKER_RANGE_SECONDS) or UNRANGED_MARKER_DEPTH
        outline = locator.drawing_lens(frame.size).points([*corners, corners[0]], depth)
        marker = Marker(
            header=frame.message.header, ns=self._name, type=Marker.LINE_STRIP,
            points=[Point(x=x, y=y, z=z) for x, y, z in outline.tolist()],
            scale=Vector3(x=0.006 * depth), color=ColorRGBA(r=0.2, g=0.9, b=0.3, a=1.0),
            # rviz drops it by itself if this node dies.
            lifetime=Duration(seconds=self.settings.image_timeout + 1).to_msg())
        self._marker.publish(MarkerArray(markers=[marker]))

    def publish_detection(self, sighting: Sighting, locator: Locator) -> None:
        if not is_read(self._detections):
            return
        frame, result = sighting.frame, sighting.result
        guess = ObjectHypothesisWithPose()
        guess.hypothesis.class_id, guess.hypothesis.score = 'target', float(result.confidence)
        depth = locator.recent_depth(frame, DETECTION_RANGE_SECONDS)
        if depth and not locator.problem:
            lens = locator.drawing_lens(frame.size)
            guess.pose.pose = _pose_at(lens.points([result.box.centre], depth)[0])
        detection = Detection2D(header=frame.message.header, id=self._id, results=[guess])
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
