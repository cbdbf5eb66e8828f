"""Publishes the node's health on `/diagnostics`."""

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from sparse_tracker_ros.result import State
from sparse_tracker_ros.ros.node.outputs import create_output, is_read
from sparse_tracker_ros.stream.health import Meter
from sparse_tracker_ros.stream.live_tracker import Follower
from sparse_tracker_ros.stream.locator import Locator


class Diagnostics:
    """One status, named after the node."""

    def __init__(self, node: Node, image_topic: str, follower: Follower, locator: Locator,
                 meter: Meter) -> None:
        self._node = node
        self._image_topic = image_topic
        self._follower = follower
        self._locator = locator
        self._meter = meter
        self._publisher = create_output(node, DiagnosticArray, '/diagnostics')

    def publish(self, is_active: bool, warnings: list[str]) -> None:
        if not is_read(self._publisher):
            return
        state = self._follower.state
        if state == State.LOST:
            warnings = [*warnings, 'The target is lost']
        status = DiagnosticStatus(
            name=f'{self._node.get_namespace().rstrip("/")}/{self._node.get_name()}: tracking',
            hardware_id=self._image_topic,
            level=DiagnosticStatus.WARN if warnings else DiagnosticStatus.OK,
            message='. '.join(warnings) or (state if is_active else 'inactive'),
            values=[KeyValue(key=key, value=value) for key, value in self._values(state).items()])
        report = DiagnosticArray(status=[status])
        report.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(report)

    def _values(self, state: str) -> dict[str, str]:
        follower, meter = self._follower, self._meter
        confidence = follower.result.confidence if follower.result else 0.0
        pose = self._locator.problem or 'ok'
        return {
            'state': state,
            'tracker': (follower.current if follower.result else follower.wanted).name,
            'confidence': f'{0.0 if follower.is_stalled else confidence:.2f}',
            'input_rate_hz': f'{meter.input_rate:.1f}',
            'output_rate_hz': f'{meter.output_rate:.1f}',
            'skipped_frames': str(meter.skipped),
            'latency_ms': f'{meter.latency * 1000:.1f}',
            'processing_ms': f'{meter.processing * 1000:.1f}',
            'pose': pose if state == State.TRACKING else f'none while {state}',
        }
