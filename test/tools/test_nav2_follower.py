import signal

from geometry_msgs.msg import PoseStamped
import pytest
from rclpy.action import ActionClient, ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future

actions = pytest.importorskip('nav2_msgs.action')
METHODS = {'follow_point': ('NavigateToPose', 'navigate_to_pose'),
           'follow_object': ('FollowObject', 'follow_object')}


class Robot:
    """A tracker's topics, and a server that, like Nav2's, aborts a goal while another runs."""

    def __init__(self, peer, action, name):
        self.goals, self.has_depth, self.ticks = [], True, 0
        self.set_state = peer.state_publisher()
        self._set_target = peer.state_publisher('target_id')
        self._set_choice = peer.state_publisher('chosen_id')
        self._peer, self._action, self._ends = peer, action, []
        self._poses = peer.node.create_publisher(PoseStamped, 'sparse_tracker/pose', 1)
        self._serve = lambda: ActionServer(
            peer.node, action, name, self._drive, cancel_callback=lambda _: CancelResponse.ACCEPT,
            callback_group=ReentrantCallbackGroup())
        self.server = self._serve()
        peer.node.create_timer(0.03, self._tick)

    def start_target(self, target, is_chosen):
        self._set_target(target)
        if is_chosen:
            self._set_choice(target)
        self.set_state('tracking')

    def restart_server(self):
        self.server.destroy()
        self.goals, self._ends = [], []
        self.server = self._serve()

    def is_driving(self):
        return any(goal.is_active for goal in self.goals)

    def let_time_pass(self):
        until = self.ticks + 15
        self._peer.wait_for(lambda: self.ticks >= until)

    async def _drive(self, goal):
        if self.is_driving():
            goal.abort()
            return self._action.Result()
        self.goals.append(goal)
        self._ends.append(Future(executor=self._peer.node.executor))
        await self._ends[-1]
        return self._action.Result()

    def _tick(self):
        self.ticks += 1
        if self.has_depth:
            pose = PoseStamped()
            pose.header.stamp = self._peer.node.get_clock().now().to_msg()
            pose.pose.position.z = 2.0
            self._poses.publish(pose)
        for goal, end in zip(self.goals, self._ends):
            if goal.is_cancel_requested:
                goal.canceled()
            if not goal.is_active and not end.done():
                end.set_result(None)


@pytest.mark.parametrize('method', METHODS)
def test_the_robot_drives_only_while_the_target_is_in_sight(peer, tmp_path, method):
    action, name = METHODS[method]
    if not hasattr(actions, action):
        pytest.skip(f'this Nav2 has no {action}')
    index = tmp_path / 'share/ament_index/resource_index/packages'
    index.mkdir(parents=True)
    (index / 'nav2_bt_navigator').touch()
    robot = Robot(peer, getattr(actions, action), name)
    updates = peer.listen(PoseStamped, 'goal_update')
    robot.start_target('a', is_chosen=False)
    process = peer.start(
        'nav2_follower', method=method, environment={'AMENT_PREFIX_PATH': str(tmp_path)})
    peer.wait_for(robot.is_driving)
    request = robot.goals[0].request
    if method == 'follow_point':
        assert request.behavior_tree.endswith('nav2_bt_navigator/behavior_trees/follow_point.xml')
        peer.wait_for(lambda: updates)
        assert request.pose.pose.position.z == updates[0].pose.position.z == 2
    else:
        assert request.pose_topic == f'{peer.namespace}/sparse_tracker/pose'

    robot.set_state('lost')
    peer.wait_for(lambda: not robot.is_driving())
    robot.let_time_pass()
    assert not robot.is_driving()
    robot.set_state('tracking')
    peer.wait_for(robot.is_driving)

    robot.has_depth = False
    peer.wait_for(lambda: not robot.is_driving())
    robot.has_depth = True
    peer.wait_for(robot.is_driving)

    robot.goals[-1].abort()  # The planner fails.
    peer.wait_for(robot.is_driving)

    operator = ActionClient(peer.node, getattr(actions, action), name)
    peer.wait_for(operator.server_is_ready)
    operator.send_goal_async(getattr(actions, action).Goal())
    peer.wait_for(lambda: not robot.is_driving())
    robot.set_state('idle')
    robot.start_target('b', is_chosen=False)
    robot.let_time_pass()
    assert not robot.is_driving()
    robot.start_target('c', is_chosen=True)
    peer.wait_for(robot.is_driving)

    robot.restart_server()
    peer.wait_for(robot.is_driving)

    process.send_signal(signal.SIGINT if method == 'follow_point' else signal.SIGHUP)
    code, output = peer.outcome(process)
    assert code == 0 and f'another goal came on {name}' in output
    assert not robot.is_driving()
    operator.destroy()
    robot.server.destroy()
