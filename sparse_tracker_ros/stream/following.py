"""When a robot may follow the tracker's target, and which Nav2 goals to send and cancel for it.

Nav2 goes on toward the last pose that it was given, so silence alone does not stop the robot.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import IntEnum
import math
import os
from typing import NamedTuple, Protocol

from sparse_tracker_ros.stream.history import Clock

ANSWER_SECONDS = 2.0  # A goal that Nav2 has not listed by then is given up.
RETRY_SECONDS = 1.0  # Between a failed goal and the next, and between requests to cancel
SKEW_SECONDS = 0.5  # Two topics that change together arrive within this time.

# Starts the id of every goal of ours, so that one that a killed follower left is cancelled too.
SIGNATURE = b'follower'

# Nav2's actions that move the robot.
MOTION_ACTIONS = (
    'navigate_to_pose', 'navigate_through_poses', 'follow_waypoints', 'follow_gps_waypoints',
    'follow_object', 'follow_path', 'dock_robot', 'undock_robot', 'spin', 'backup',
    'drive_on_heading', 'assisted_teleop')


class Status(IntEnum):
    """As in `action_msgs/GoalStatus`."""

    UNKNOWN = 0
    ACCEPTED = 1
    EXECUTING = 2
    CANCELING = 3
    SUCCEEDED = 4
    CANCELED = 5
    ABORTED = 6


class ListedGoal(NamedTuple):
    """One entry of an action's status topic, which lists every client's recent goals."""

    id: bytes
    status: int
    accepted_at: float

    @property
    def is_active(self) -> bool:
        return Status.ACCEPTED <= self.status <= Status.CANCELING

    @property
    def is_ours(self) -> bool:
        return self.id.startswith(SIGNATURE)


class Navigator(Protocol):
    """The action that makes the robot follow."""

    action: str

    def is_ready(self) -> bool: ...

    def send(self, goal_id: bytes) -> None: ...

    def cancel(self, goal_id: bytes) -> None: ...


@dataclass
class _SentGoal:
    id: bytes
    sent_at: float
    is_listed: bool = False
    is_withdrawn: bool = False


class FollowingRules:
    """Keeps one goal alive while the chosen target is in sight and nobody else steers the robot.

    Tell it what happens, and call `step` after that and regularly. `clock` gives the time in
    which poses and goals are stamped. `warn` hears why the robot stands, perhaps many times.
    """

    def __init__(self, navigator: Navigator, detection_timeout: float, clock: Clock,
                 warn: Callable[[str], None]) -> None:
        self._navigator = navigator
        self._timeout = detection_timeout
        self._clock = clock
        self._warn = warn

        self._is_tracking = False
        self._pose_stamp: float | None = None
        self._target = ''
        self._ids_changed_at = -math.inf
        # None until there is a first target, which needs no choice. Empty follows nobody.
        self._chosen: str | None = None
        self._chosen_at = math.inf
        self._ended_because = ''
        self._is_closed = False

        self._goal: _SentGoal | None = None
        self._listed: dict[str, dict[bytes, ListedGoal]] = {}
        self._cancelled_at: dict[bytes, float] = {}
        self._failed_at = self._had_goal_at = -math.inf

    @property
    def has_goal(self) -> bool:
        """Whether a goal of ours may be moving the robot."""
        return self._goal is not None or bool(self._active_ids())

    @property
    def is_following(self) -> bool:
        """Whether the newest pose is one to drive toward."""
        return self._goal is not None and not self._goal.is_withdrawn and self._may_follow()

    # The tracker

    def on_state(self, is_tracking: bool) -> None:
        self._is_tracking = is_tracking
        if not is_tracking:
            self._pose_stamp = None

    def on_target(self, target: str) -> None:
        if target == self._target:
            return
        if self._chosen is None:
            self._chosen, self._chosen_at = target, self._clock()
        self._target, self._ids_changed_at, self._pose_stamp = target, self._clock(), None

    def on_choice(self, target: str) -> None:
        """Somebody has chosen this target, or none."""
        self._chosen = target
        self._chosen_at = self._ids_changed_at = self._clock()
        self._ended_because, self._failed_at = '', -math.inf

    def on_pose(self, stamp: float) -> None:
        self._pose_stamp = stamp
        age = self._clock() - stamp
        if self._ended_because:
            self._warn_of_end()
        elif self._target != self._chosen and self._since(self._ids_changed_at) > SKEW_SECONDS:
            self._warn('Not following a target that nobody chose: choose one with select_box '
                       "or the tracker's init service")
        # Short of the timeout too, since such a pose runs out before the next one comes.
        elif abs(age) > self._timeout / 2:
            self._warn(
                f'Poses are stamped {abs(age):.2f} s {"before" if age > 0 else "after"} they '
                f'arrive, and the robot stops at {self._timeout:g} s (detection_timeout). If the '
                "camera's stamps are off, as usb_cam's are, start the tracker with restamp:=true. "
                'Otherwise check the clocks and use_sim_time')

    # Nav2

    def on_goals(self, action: str, goals: Iterable[ListedGoal]) -> None:
        """Take an action's whole list of goals, which is empty once its server has gone."""
        before = self._listed.get(action)
        listed = self._listed[action] = {goal.id: goal for goal in goals}
        for goal in listed.values():
            # Nav2 aborts a goal at once while ours runs, so it may never be seen active.
            is_new = goal.id not in before if before else goal.accepted_at >= self._chosen_at
            if is_new and not goal.is_ours and not self._may_serve_ours(action):
                self._give_way(action)
        if action == self._navigator.action and self._goal is not None:
            self._on_own_status(self._goal, listed.get(self._goal.id))

    def on_refusal(self, goal_id: bytes) -> None:
        if self._goal is not None and self._goal.id == goal_id:
            self._fail('Nav2 refused the goal; is it active?')

    def close(self) -> None:
        """Start to cancel, and follow nobody again, whatever is chosen."""
        self._is_closed = True
        self.step()

    def step(self) -> None:
        if self.has_goal:
            self._had_goal_at = self._clock()
        busy = [action for action, goals in self._listed.items()
                if any(goal.is_active and not goal.is_ours for goal in goals.values())]
        for action in busy:
            if not self._may_serve_ours(action):
                self._give_way(action)

        if (goal := self._goal) is not None:
            goal.is_withdrawn = not self.is_following
            if not goal.is_listed and self._since(goal.sent_at) >= ANSWER_SECONDS:
                self._navigator.cancel(goal.id)
                self._fail(f'Nav2 did not answer the goal within {ANSWER_SECONDS:g} s.')
        self._cancel_unwanted()

        if (self._may_follow() and not self.has_goal and not busy
                and self._since(self._failed_at) >= RETRY_SECONDS and self._navigator.is_ready()):
            self._goal = _SentGoal(SIGNATURE + os.urandom(8), self._clock())
            self._navigator.send(self._goal.id)

    def _may_follow(self) -> bool:
        # The state stays `tracking` when depth fails or the tracker dies; only the poses stop.
        return (self._is_tracking and self._pose_stamp is not None
                and self._since(self._pose_stamp) < self._timeout
                and self._target == self._chosen != ''
                and not self._ended_because and not self._is_closed)

    def _may_serve_ours(self, action: str) -> bool:
        """Our behaviour tree sends goals to the controller, and they look like anyone's."""
        return (action == 'follow_path' and self._navigator.action == 'navigate_to_pose'
                and (self.has_goal or self._since(self._had_goal_at) < SKEW_SECONDS))

    def _on_own_status(self, goal: _SentGoal, listed: ListedGoal | None) -> None:
        if listed is None:
            if goal.is_listed:
                self._navigator.cancel(goal.id)
                self._fail('Nav2 has gone, or has forgotten the goal.')
            return
        if not goal.is_listed:
            goal.is_listed = True
            self._cancelled_at.pop(goal.id, None)  # That request may have overtaken the goal.
        if listed.status in (Status.CANCELING, Status.CANCELED) and not goal.is_withdrawn:
            self._end('somebody cancelled the goal')
            goal.is_withdrawn = True
        if not listed.is_active:
            if goal.is_withdrawn or self._ended_because:
                self._goal = None
            else:
                self._fail('Nav2 gave the goal up; its log says why.')

    def _cancel_unwanted(self) -> None:
        unwanted = self._active_ids()
        if self._goal is not None:
            (unwanted.add if self._goal.is_withdrawn else unwanted.discard)(self._goal.id)
        self._cancelled_at = {goal_id: self._cancelled_at.get(goal_id, -math.inf)
                              for goal_id in unwanted}
        for goal_id in unwanted:
            if self._since(self._cancelled_at[goal_id]) >= RETRY_SECONDS:
                self._cancelled_at[goal_id] = self._clock()
                self._navigator.cancel(goal_id)

    def _active_ids(self) -> set[bytes]:
        goals = self._listed.get(self._navigator.action, {}).values()
        return {goal.id for goal in goals if goal.is_active and goal.is_ours}

    def _fail(self, cause: str) -> None:
        self._goal, self._failed_at = None, self._clock()
        self._warn(f'{cause} Trying again while the target is in sight')

    def _give_way(self, action: str) -> None:
        self._end(f'another goal came on {action} (if Nav2 aborted it, send it again)')

    def _end(self, reason: str) -> None:
        if self._chosen and not self._ended_because:
            self._ended_because = reason
            self._warn_of_end()

    def _warn_of_end(self) -> None:
        self._warn(f'Following has ended, because {self._ended_because}. To follow again, '
                   'choose a target while no other goal runs')

    def _since(self, moment: float) -> float:
        # Either way, since a simulation's clock can jump back, and a camera's can be ahead.
        return abs(self._clock() - moment)
