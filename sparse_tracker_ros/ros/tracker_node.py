"""The tracker node: images in; box, state and pose out.

All callbacks run on one thread. An image goes into the follower's history, the follower tracks
it, and the box is published before any other work is done.
"""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from itertools import count
import secrets
import time
from typing import Any

from lifecycle_msgs.srv import ChangeState
from rclpy.clock import Clock, ClockType
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn

from sparse_tracker_ros.media.encodings import checked_size
from sparse_tracker_ros.result import State
from sparse_tracker_ros.ros.node.commands import Commands
from sparse_tracker_ros.ros.node.debug_view import DebugView
from sparse_tracker_ros.ros.node.diagnostics import Diagnostics
from sparse_tracker_ros.ros.node.inputs import MessageDecoder, create_inputs, explain_silence
from sparse_tracker_ros.ros.node.loading import TrackerLoader
from sparse_tracker_ros.ros.node.outputs import HAS_DETECTIONS, HAS_TF, Outputs
from sparse_tracker_ros.ros.node.parameters import Values, declare_parameters
from sparse_tracker_ros.ros.runtime.process import run_node
from sparse_tracker_ros.ros.runtime.shared_memory import use_large_segment
from sparse_tracker_ros.stream.health import Meter, Warnings
from sparse_tracker_ros.stream.history import Frame, seconds
from sparse_tracker_ros.stream.live_tracker import Follower, Selection, Sighting
from sparse_tracker_ros.stream.locator import Locator
from sparse_tracker_ros.stream.settings import node_settings, tracker_arguments

WATCH_SECONDS = 0.1
DISCOVERY_SECONDS = 1.5  # A camera that is already running is found within this time.


class TrackerNode(LifecycleNode):
    """Follows one target."""

    def __init__(self) -> None:
        # Kilted destroys even a node whose constructor raised, so clean up only what exists.
        self._clean_up = ExitStack()
        super().__init__('sparse_tracker', automatically_declare_parameters_from_overrides=True)
        values = declare_parameters(self, self._on_parameters)
        self._settings = settings = node_settings(values)
        self._activated_at: float | None = None
        self._frame_id: str | None = None
        self._warnings = Warnings(self.get_logger().warning)
        self._meter = Meter()
        run = secrets.token_hex(2)  # So that a restarted node does not reuse an id either
        self._ids = (f'{run}-{number}' for number in count(1))

        self._inputs = inputs = create_inputs(
            self, settings.image_transport, self._on_image, self._on_camera_info, self._on_depth)
        self._loader = TrackerLoader(self.get_logger())
        self._follower = Follower(
            self._loader.load(tracker_arguments(values)), MessageDecoder().decode, settings)
        self._locator = Locator(settings, inputs.camera_info.topic, inputs.depth.topic)
        self._outputs = Outputs(self, settings)
        self._debug_view = DebugView(self)
        self._diagnostics = Diagnostics(
            self, inputs.image.topic, self._follower, self._locator, self._meter)
        self._clean_up.callback(self._loader.close)
        self._clean_up.callback(self._debug_view.close)
        self._clean_up.callback(self._stop)
        self._announce_state()
        if not HAS_DETECTIONS:
            self.get_logger().info('vision_msgs is not installed, so there is no ~/detections')

        # Steady time, since a dead camera must be noticed even when /clock has died with it.
        clock = Clock(clock_type=ClockType.STEADY_TIME)
        self.create_timer(WATCH_SECONDS, self._watch, clock=clock)
        self.create_timer(1.0, self._report, clock=clock)
        self._catch_up = self.create_guard_condition(self._advance)
        for service in self.services:
            if service.srv_type is ChangeState:
                service.callback = partial(_change_state_or_refuse, service.callback)
        if settings.autostart:
            self.trigger_configure()
            self.trigger_activate()
        self._commands = Commands(
            self, self._follower, self._start, self._reset, self._warnings.warn)
        self.get_logger().info(f'Ready: call {self.resolve_service_name("~/init")} with a box')

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        self._activated_at = time.monotonic()
        self._meter.restart()
        self._connect()
        self.get_logger().info('Reading ' + ', '.join(source.topic for source in self._inputs))
        return TransitionCallbackReturn.SUCCESS

    def on_deactivate(self, state: LifecycleState) -> TransitionCallbackReturn:
        self._activated_at = None
        for source in self._inputs:
            source.disconnect()
        self._stop()
        self._follower.history.clear()
        self._locator.forget_camera()
        return TransitionCallbackReturn.SUCCESS

    on_shutdown = on_deactivate

    def destroy_node(self) -> None:
        self._clean_up.close()
        super().destroy_node()

    def _on_parameters(self, values: Values) -> None:
        self._settings = node_settings(values)
        self._follower.settings = self._locator.settings = self._outputs.settings = self._settings
        self._loader.reload(tracker_arguments(values), partial(setattr, self._follower, 'wanted'))

    # The target

    def _start(self, selection: Selection, is_chosen: bool) -> str:
        if self._activated_at is None:
            raise ValueError('the node is not active: activate it, or set autostart')
        if not self._follower.history.frames:
            raise ValueError(f'no image yet on {self._silence()}')
        box = self._follower.start(selection)
        self._locator.start()
        target_id = next(self._ids)
        self._outputs.publish_target(target_id)
        if is_chosen:
            self._outputs.publish_choice(target_id)
        self._announce_state()
        self._catch_up.trigger()
        done = 'tracking x={:g}, y={:g}, width={:g}, height={:g}'.format(*box)
        if self._follower.is_stalled:
            done += f', once images come again on {self._inputs.image.topic}'
        self.get_logger().info(f'New target: {done}')
        return done

    def _reset(self) -> None:
        self._stop()
        self._outputs.publish_choice('')

    def _stop(self) -> None:
        self._follower.stop()
        self._announce_state()

    def _announce_state(self) -> None:
        state = self._follower.state
        if state == self._outputs.state:
            return
        self._outputs.publish_state(state)
        if self._follower.result is None:
            self._outputs.publish_target('')
        if state != State.TRACKING:
            self._locator.suspend()
            self._outputs.withdraw_box()
        self.get_logger().info(f'State: {state}')

    # A frame's path

    def _on_image(self, message: Any, number: int | None) -> None:
        header = message.header
        header.frame_id = self._settings.camera_frame or header.frame_id
        self._meter.count_input(seconds(header.stamp), number)
        try:
            self._follower.history.add(Frame(message, checked_size(message)))
        except ValueError as error:
            self._skip_image(error)
            return
        self._advance()
        self._commands.wake()
        if header.frame_id != self._frame_id:
            self._announce_frame(header.frame_id)

    def _advance(self) -> None:
        follower = self._follower
        try:
            if follower.is_behind and (sighting := follower.step()):
                self._publish(sighting)
            if not follower.is_behind:
                self._show_newest()
        except ValueError as error:
            self._skip_image(error)
        if follower.is_behind:  # One step at a time, so that new images are still taken in.
            self._catch_up.trigger()

    def _publish(self, sighting: Sighting) -> None:
        frame, result = sighting.frame, sighting.result
        is_seen = result.state == State.TRACKING
        if is_seen:
            self._outputs.publish_box(frame.message.header, result)
        else:
            self._outputs.publish_nothing_seen(frame.message.header, result.confidence)
        self._meter.count_output(self.get_clock().now().nanoseconds / 1e9 - frame.stamp,
                                 time.monotonic() - frame.arrival)
        self._announce_state()
        if is_seen:
            self._locator.add_sighting(sighting)
            self._publish_poses()
            self._outputs.publish_detection(sighting, self._locator)
            self._outputs.publish_marker(sighting, self._locator)

    def _publish_poses(self) -> None:
        for fix in self._locator.locate(time.monotonic()):
            self._outputs.publish_pose(fix)
        if self._locator.problem and self._outputs.is_pose_wanted:
            self._warnings.warn(f'No pose: {self._locator.problem}')

    def _show_newest(self) -> None:
        follower, max_rate = self._follower, self._settings.debug_rate
        if self._debug_view.is_due(max_rate) and follower.history.frames:
            frame = follower.history.frames[-1]
            self._debug_view.show(
                frame.message.header, follower.pixels(frame),
                frame.result if follower.result else None, follower.history.rate, max_rate)

    def _on_camera_info(self, message: Any, _: int | None) -> None:
        self._locator.info = message

    def _on_depth(self, message: Any, _: int | None) -> None:
        try:
            self._locator.add_depth(message)
        except ValueError as error:
            self._warnings.warn(f'Skipping depth on {self._inputs.depth.topic}: {error}')
        self._publish_poses()

    def _skip_image(self, error: ValueError) -> None:
        self._meter.skipped += 1
        self._warnings.warn(f'Skipping an image on {self._inputs.image.topic}: {error}')

    def _announce_frame(self, frame_id: str) -> None:
        self._frame_id = frame_id
        self.get_logger().info(
            f"Images are in the frame {frame_id!r}: make that rviz's Fixed Frame to see the marker"
            if frame_id else 'Images have no frame_id: set camera_frame for a marker and a pose')

    # Housekeeping

    def _connect(self) -> None:
        for source in self._inputs:
            source.connect(self._settings.reliability)

    def _watch(self) -> None:
        self._commands.wake()
        if self._activated_at is not None:
            self._connect()
            self._announce_state()
            self._publish_poses()

    def _report(self) -> None:
        self._meter.read()
        if self._activated_at is not None:
            if (self._follower.is_stalled
                    and time.monotonic() - self._activated_at > DISCOVERY_SECONDS):
                self._warnings.warn(f'No images on {self._silence()}')
            if self._settings.publish_tf and not HAS_TF:
                self._warnings.warn('publish_tf is set, but tf2_msgs is not installed')
        self._diagnostics.publish(self._activated_at is not None, self._warnings.current())

    def _silence(self) -> str:
        return f'{self._inputs.image.topic}: {explain_silence(self, self._inputs.image)}'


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
