"""The tracker node: wires a `Pipeline` to ROS. All callbacks run on one thread."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
import secrets
import time
from typing import Any

from lifecycle_msgs.srv import ChangeState
from rclpy.clock import Clock, ClockType
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn

from sparse_tracker_ros.ros.node.commands import Commands
from sparse_tracker_ros.ros.node.debug_view import DebugView
from sparse_tracker_ros.ros.node.diagnostics import Diagnostics
from sparse_tracker_ros.ros.node.inputs import MessageDecoder, create_inputs, explain_silence
from sparse_tracker_ros.ros.node.loading import TrackerLoader
from sparse_tracker_ros.ros.node.outputs import HAS_TF, Outputs
from sparse_tracker_ros.ros.node.parameters import Parameters, read_last_given
from sparse_tracker_ros.ros.runtime.process import run_node
from sparse_tracker_ros.ros.runtime.shared_memory import use_large_segment
from sparse_tracker_ros.stream.locator import Topics
from sparse_tracker_ros.stream.pipeline import Host, Pipeline

NAME = 'sparse_tracker'
POLL_SECONDS = 0.1


class TrackerNode(LifecycleNode):
    """Tracks one target."""

    def __init__(self) -> None:
        # Kilted destroys even a node whose constructor raised, so clean up only what exists.
        self._clean_up = ExitStack()
        last_given = read_last_given(NAME)
        super().__init__(NAME, automatically_declare_parameters_from_overrides=True)
        self._loader = TrackerLoader(self.get_logger())
        parameters = Parameters(self, last_given, on_tracker_change=self._loader.reload)
        self._settings = parameters.settings
        self._inputs = inputs = create_inputs(
            self, self._settings(), self._on_image,
            lambda info, _: self._pipeline.add_calibration(info),
            lambda depth, _: self._pipeline.add_depth(depth))
        host = Host(
            clock=time.monotonic,
            stamp_clock=lambda: self.get_clock().now().nanoseconds / 1e9,
            logger=self.get_logger(),
            topics=Topics(*(source.topic for source in inputs)),
            id_prefix=f'{secrets.token_hex(2)}-',  # So that ids do not come back after a restart
            explain_silence=partial(explain_silence, self, inputs.image),
            request_step=self.create_guard_condition(self._step).trigger,
            create_decoder=MessageDecoder)
        self._pipeline: Pipeline = Pipeline(
            self._loader.load(parameters.tracker_arguments()), self._settings,
            Outputs(self, self._settings), host)
        self._debug_view = DebugView(self, self._settings)
        self._diagnostics = Diagnostics(self, inputs.image.topic)
        for close in (self._loader.close, self._debug_view.close, self._pipeline.deactivate):
            self._clean_up.callback(close)

        # Steady time, since a dead camera must be noticed even when /clock has died with it.
        clock = Clock(clock_type=ClockType.STEADY_TIME)
        self.create_timer(POLL_SECONDS, self._poll, clock=clock)
        self.create_timer(1.0, self._report, clock=clock)
        for service in self.services:
            if service.srv_type is ChangeState:
                service.callback = partial(_change_state_or_refuse, service.callback)
        if self._settings().autostart:
            self.trigger_configure()
            self.trigger_activate()
        Commands(self, self._pipeline)
        self.get_logger().info(f'Ready: call {self.resolve_service_name("~/init")} with a box')

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        self._pipeline.activate()
        self._connect()
        self.get_logger().info('Reading ' + ', '.join(source.topic for source in self._inputs))
        return TransitionCallbackReturn.SUCCESS

    def on_deactivate(self, state: LifecycleState) -> TransitionCallbackReturn:
        for source in self._inputs:
            source.disconnect()
        self._pipeline.deactivate()
        return TransitionCallbackReturn.SUCCESS

    on_shutdown = on_deactivate

    def destroy_node(self) -> None:
        self._clean_up.close()
        super().destroy_node()

    def _on_image(self, message: Any, number: int | None) -> None:
        self._pipeline.add_image(message, number)
        self._debug_view.show_if_due(self._pipeline.preview)

    def _step(self) -> None:
        self._pipeline.step()
        self._debug_view.show_if_due(self._pipeline.preview)

    def _connect(self) -> None:
        for source in self._inputs:
            source.connect(self._settings().reliability)

    def _poll(self) -> None:
        if tracker := self._loader.take_reloaded():
            self._pipeline.replace_tracker(tracker)
        if self._pipeline.is_active:
            self._connect()
        self._pipeline.poll()

    def _report(self) -> None:
        if self._pipeline.is_active and self._settings().publish_tf and not HAS_TF:
            self._pipeline.warn('publish_tf is set, but tf2_msgs is not installed')
        self._diagnostics.publish(self._pipeline.read_status())


def _change_state_or_refuse(change_state: Callable[..., Any], request: Any, response: Any) -> Any:
    """Refuse a transition that the state does not allow, which rclpy lets end the process."""
    try:
        return change_state(request, response)
    except RuntimeError:
        return ChangeState.Response(success=False)


def main() -> None:
    use_large_segment()
    run_node(TrackerNode)


if __name__ == '__main__':
    main()
