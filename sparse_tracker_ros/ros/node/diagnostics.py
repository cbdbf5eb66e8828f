"""Publishes the node's health on `/diagnostics`."""

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from sparse_tracker_ros.result import State
from sparse_tracker_ros.ros.node.outputs import create_output, is_read
from sparse_tracker_ros.stream.pipeline import Status


class Diagnostics:
    """One status, named after the node."""

    def __init__(self, node: Node, image_topic: str) -> None:
        self._node = node
        self._image_topic = image_topic
        self._publisher = create_output(node, DiagnosticArray, '/diagnostics')

    def publish(self, status: Status) -> None:
        if not is_read(self._publisher):
            return
        warnings = status.warnings + (['The target is lost'] if status.state == State.LOST else [])
        report = DiagnosticArray(status=[DiagnosticStatus(
            name=f'{self._node.get_namespace().rstrip("/")}/{self._node.get_name()}: tracking',
            hardware_id=self._image_topic,
            level=DiagnosticStatus.WARN if warnings else DiagnosticStatus.OK,
            message='. '.join(warnings) or (status.state if status.is_active else 'inactive'),
            values=[KeyValue(key=key, value=value) for key, value in _values(status).items()])])
        report.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(report)


def _values(status: Status) -> dict[str, str]:
    state, reading = status.state, status.reading
    return {
        'state': state,
        'tracker': status.tracker,
        'confidence': f'{status.confidence:.2f}',
        'input_rate_hz': f'{reading.input_rate:.1f}',
        'output_rate_hz': f'{reading.output_rate:.1f}',
        'skipped_frames': str(reading.skipped),
        'latency_ms': f'{reading.latency * 1000:.1f}',
        'processing_ms': f'{reading.processing * 1000:.1f}',
        'stamp_offset_ms': f'{reading.stamp_offset * 1000:.1f}',
        'pose': status.pose_problem or 'ok' if state == State.TRACKING else f'none while {state}',
    }
