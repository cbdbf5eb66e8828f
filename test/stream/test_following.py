"""The follower's rules, on a scripted clock and a scripted list of Nav2's goals."""

from hypothesis import given, settings
from hypothesis import strategies as st
import pytest

from sparse_tracker_ros.stream.following import (
    MOTION_ACTIONS,
    SIGNATURE,
    FollowingRules,
    ListedGoal,
    Status,
)

TICK = 0.05
OTHERS = [action for action in MOTION_ACTIONS if action != 'follow_path']


class Robot:
    """Plays the tracker, and a Nav2 that answers one tick later unless it is hung."""

    def __init__(self, action='navigate_to_pose'):
        self.action, self.now, self.offset = action, 100.0, 0.0
        self.has_poses, self.is_hung, self.is_active = True, False, True
        self.goals = {name: {} for name in MOTION_ACTIONS}
        self.sent, self.requests, self.warnings = [], [], []
        self.rules = FollowingRules(self, 0.5, lambda: self.now, self.warnings.append)

    def is_ready(self):
        return True

    def send(self, goal_id):
        self.sent.append(goal_id)
        self.requests.append((goal_id, Status.EXECUTING))

    def cancel(self, goal_id):
        self.requests.append((goal_id, Status.CANCELED))

    def run(self, seconds=3.0):
        for _ in range(round(seconds / TICK)):
            self.now += TICK
            while self.requests and not self.is_hung:
                goal_id, status = self.requests.pop(0)
                if not self.is_active:
                    self.rules.on_refusal(goal_id)
                elif status == Status.EXECUTING or goal_id in self.driving:
                    self.list_goal(self.action, goal_id, status)
            if self.has_poses:
                self.rules.on_pose(self.now - self.offset)
            self.rules.step()
        return self

    @property
    def driving(self):
        return [goal.id for goal in self.goals[self.action].values()
                if goal.is_active and goal.is_ours]

    def list_goal(self, action, goal_id, status, age=0.0):
        self.goals[action][goal_id] = ListedGoal(goal_id, status, self.now - age)
        self.rules.on_goals(action, self.goals[action].values())
        self.rules.step()

    def detect(self, target):
        self.rules.on_target(target)
        self.rules.on_state(bool(target))
        return self

    def choose(self, target):
        self.detect(target).rules.on_choice(target)
        return self


@pytest.fixture(params=['navigate_to_pose', 'follow_object'])
def robot(request):
    robot = Robot(request.param).choose('a').run()
    assert robot.driving == robot.sent and len(robot.sent) == 1 and not robot.warnings
    return robot


def test_it_stops_while_the_target_is_lost_or_has_no_pose(robot):
    robot.rules.on_state(False)
    assert not robot.run(2 * TICK).driving and not robot.run().driving
    robot.rules.on_state(True)
    assert robot.run(2 * TICK).driving
    robot.has_poses = False
    assert robot.run(0.4).driving and not robot.run(0.2).driving
    robot.has_poses = True
    assert robot.run(2 * TICK).driving


@pytest.mark.parametrize('action', OTHERS)
@pytest.mark.parametrize('first_seen', [Status.EXECUTING, Status.ABORTED])
def test_any_other_goal_ends_the_following_until_a_new_choice(robot, action, first_seen):
    robot.list_goal(action, b'operator', first_seen)
    assert not robot.rules.is_following and not robot.run(TICK).driving
    assert f'another goal came on {action}' in robot.warnings[-1]
    robot.list_goal(action, b'operator', Status.ABORTED)
    assert not robot.run(60).driving
    assert not robot.detect('').run().detect('b').run().driving  # lost_timeout, then a detector
    assert robot.choose('c').run().driving


def test_a_goal_given_while_the_target_is_lost_ends_the_following_too(robot):
    robot.rules.on_state(False)
    robot.run().list_goal('navigate_to_pose', b'operator', Status.SUCCEEDED)
    robot.rules.on_state(True)
    assert not robot.run().driving


def test_choosing_the_same_target_again_resumes(robot):
    robot.list_goal('spin', b'operator', Status.SUCCEEDED)
    assert not robot.run().driving and robot.choose('a').run().driving


def test_a_choice_during_another_goal_does_not_start_the_robot_later():
    robot = Robot()
    robot.list_goal('dock_robot', b'operator', Status.EXECUTING)
    robot.choose('a').run().list_goal('dock_robot', b'operator', Status.SUCCEEDED)
    assert not robot.run().sent and 'while no other goal runs' in robot.warnings[-1]


def test_goals_that_were_over_before_the_choice_do_not_count(robot):
    robot.list_goal('spin', b'earlier', Status.SUCCEEDED, age=8)  # Latched, and discovered late
    assert robot.run().driving


def test_our_trees_own_controller_goals_do_not_count_but_an_operators_does():
    robot = Robot().choose('a').run()
    robot.list_goal('follow_path', b'tree', Status.EXECUTING)
    assert robot.run().driving
    robot.list_goal('follow_path', b'operator', Status.EXECUTING)
    robot.list_goal('follow_path', b'tree', Status.ABORTED)
    robot.list_goal('navigate_to_pose', robot.sent[0], Status.ABORTED)
    robot.run().list_goal('follow_path', b'operator', Status.SUCCEEDED)
    assert len(robot.run().sent) == 1


@pytest.mark.parametrize('first_seen', [Status.CANCELING, Status.CANCELED])
def test_an_operators_cancel_ends_the_following(robot, first_seen):
    robot.list_goal(robot.action, robot.sent[0], first_seen)
    assert len(robot.run(60).sent) == 1 and 'somebody cancelled' in robot.warnings[-1]
    assert robot.choose('b').run().driving


def test_a_detector_may_start_the_first_target_only():
    robot = Robot().detect('')
    robot.list_goal('navigate_to_pose', b'earlier', Status.SUCCEEDED)
    assert robot.run().detect('a').run().driving
    assert not robot.detect('').run().detect('b').run().driving
    assert 'nobody chose' in robot.warnings[-1]


def test_a_target_that_changes_without_a_choice_is_never_followed(robot):
    robot.detect('b').rules.on_pose(robot.now)
    assert not robot.rules.is_following
    assert not robot.run().driving and len(robot.sent) == 1


def test_a_reset_stops_it_and_no_detector_starts_it(robot):
    robot.rules.on_choice('')
    assert not robot.run(2 * TICK).driving
    assert not robot.detect('').detect('b').run().driving


@pytest.mark.parametrize('is_choice_first', [True, False])
def test_a_choice_and_its_target_may_come_in_either_order(robot, is_choice_first):
    for tell in [robot.rules.on_target, robot.rules.on_choice][::-1 if is_choice_first else 1]:
        tell('b')
        robot.run(2 * TICK)
    assert robot.run().driving and not robot.warnings


def test_a_planner_failure_is_tried_again_each_second(robot):
    for failures in range(1, 20):
        robot.list_goal(robot.action, robot.driving[0], Status.ABORTED)
        assert len(robot.run(0.9).sent) == failures
        assert robot.run(0.3).driving


def test_a_refused_goal_is_tried_again():
    robot = Robot().choose('a')
    robot.is_active = False
    assert len(robot.run(3).sent) == 3 and 'refused' in robot.warnings[-1]
    robot.is_active = True
    assert robot.run().driving


def test_a_goal_that_is_never_answered_is_given_up():
    robot = Robot().choose('a')
    robot.is_hung = True
    robot.run(2.5).requests.clear()
    assert 'did not answer' in robot.warnings[-1]
    robot.is_hung = False
    assert robot.run().driving == robot.sent[1:]


def test_a_goal_that_is_accepted_after_it_was_given_up_is_cancelled():
    robot = Robot().choose('a')
    robot.is_hung = True
    robot.run(2.5).detect('').requests.clear()
    robot.is_hung = False
    robot.list_goal(robot.action, robot.sent[0], Status.EXECUTING)
    assert not robot.run(TICK).driving


def test_a_lost_cancel_is_repeated(robot):
    robot.detect('').rules.step()
    robot.requests.clear()
    assert not robot.run(1.2).driving


def test_a_restarted_nav2_gets_a_new_goal(robot):
    robot.goals[robot.action].clear()
    robot.rules.on_goals(robot.action, [])
    assert robot.run().driving == robot.sent[1:] != []


def test_the_goal_of_a_killed_follower_is_cancelled():
    robot = Robot()
    robot.list_goal(robot.action, SIGNATURE + bytes(8), Status.EXECUTING)
    assert not robot.run(TICK).driving


@pytest.mark.parametrize('offset, words', [(0.73, '0.73 s before'), (-2, '2.00 s after')])
def test_a_stamp_offset_is_named_with_its_remedy(offset, words):
    robot = Robot().choose('a')
    robot.offset = offset
    assert not robot.run().sent
    assert words in robot.warnings[-1] and 'restamp:=true' in robot.warnings[-1]


def test_an_offset_that_would_make_the_robot_stutter_is_named_too(robot):
    robot.offset = 0.48
    assert '0.48 s before' in robot.run().warnings[-1]


def test_closing_cancels_and_no_choice_undoes_it(robot):
    robot.rules.close()
    assert not robot.choose('b').run().driving and not robot.rules.has_goal


@settings(max_examples=200)
@given(st.lists(st.tuples(
    st.sampled_from(['choose', 'detect', 'idle', 'other', 'abort', 'hang', 'poses']),
    st.sampled_from([TICK, 0.6, 2.5])), max_size=12))
def test_after_any_history_it_drives_exactly_when_the_last_choice_stands(events):
    robot, stands = Robot().choose('first').run(), True
    for number, (event, seconds) in enumerate(events):
        if event == 'choose':
            robot.choose(str(number))
        elif event in ('detect', 'idle'):
            robot.detect(str(number) if event == 'detect' else '')
        elif event == 'other':
            robot.list_goal('navigate_to_pose', b'%d' % number, Status.ABORTED)
        elif event == 'abort' and robot.driving:
            robot.list_goal(robot.action, robot.driving[0], Status.ABORTED)
        robot.is_hung ^= event == 'hang'
        robot.has_poses ^= event == 'poses'
        stands = event == 'choose' or stands and event not in ('detect', 'idle', 'other')
        sent = len(robot.sent)
        robot.run(seconds)
        assert stands or (len(robot.sent) == sent and not robot.rules.is_following)
    robot.is_hung, robot.has_poses = False, True
    assert len(robot.run(5).driving) == stands
