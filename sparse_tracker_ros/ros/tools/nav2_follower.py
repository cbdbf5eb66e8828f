"""An example: keep a Nav2 goal alive only while the tracker sees its target.

Nav2 goes on toward the last pose that it was given, so silence alone does not stop the robot.
"""

from functools import partial
import time

from action_msgs.srv import CancelGoal
from ament_index_python.packages import PackageNotFoundError, get_package_share_path
from geometry_msgs.msg import PoseStamped
from nav2_msgs import action as nav2_actions
import rclpy
from rclpy.action import ActionClient
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.task import Future
from rclpy.time import Time
from std_msgs.msg import String

from sparse_tracker_ros.result import State
from sparse_tracker_ros.ros.runtime.process import run_node

CHECK_SECONDS = 0.05
CANCEL_SECONDS = 1.0


def _follow_point_tree() -> str:
    try:
        return str(get_package_share_path('nav2_bt_navigator') / 'behavior_trees/follow_point.xml')
    except PackageNotFoundError:
        raise ValueError('nav2_bt_navigator is not installed: run this where Nav2 runs') from None


class Nav2Follower(Node):
    """Sends a goal when the target is in sight, and cancels it when it is not.

    A goal that Nav2 or an operator ends is not sent again until the tracker has been reset.
    """

    def __init__(self) -> None:
        super().__init__('nav2_follower')
        method = self.declare_parameter('method', 'follow_point').value
        self._timeout = self.declare_parameter('detection_timeout', 0.5).value
        if not self._timeout > 0:
            raise ValueError(f'detection_timeout must be above 0, not {self._timeout}')
        self._is_tracking = False
        self._is_halted = False
        self._pose: PoseStamped | None = None
        self._goal: Future | None = None  # Gives the goal's handle once Nav2 has answered.
        self._is_cancelling = False
        self._cancel_at = 0.0

        latched = QoSProfile(depth=10, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self.create_subscription(String, 'sparse_tracker/state', self._on_state, latched)
        poses = self.create_subscription(PoseStamped, 'sparse_tracker/pose', self._on_pose, 1)
        self._goal_updates = self.create_publisher(PoseStamped, 'goal_update', 1)
        if method == 'follow_point':
            tree = _follow_point_tree()
            action, name = nav2_actions.NavigateToPose, 'navigate_to_pose'
            self._new_goal = lambda: action.Goal(pose=self._pose, behavior_tree=tree)
        elif method == 'follow_object' and hasattr(nav2_actions, 'FollowObject'):
            action, name = nav2_actions.FollowObject, 'follow_object'
            self._new_goal = lambda: action.Goal(pose_topic=poses.topic_name)
        else:
            raise ValueError('method must be follow_point, or follow_object with Nav2 1.3.13 or '
                             f'later, not {method!r}')
        self._action_name = self.resolve_topic_name(name)
        self._nav2 = ActionClient(self, action, name)
        self.create_timer(CHECK_SECONDS, self._steer)

    def destroy_node(self) -> None:
        """Leave no goal running."""
        self._is_halted = True
        if self._goal is not None:
            self._cancel(self._goal)
        deadline = time.monotonic() + 2 * CANCEL_SECONDS
        while self._goal is not None and time.monotonic() < deadline:
            rclpy.spin_once(self, timeout_sec=CHECK_SECONDS)
        self._nav2.destroy()
        super().destroy_node()

    def _on_state(self, state: String) -> None:
        self._is_tracking = state.data == State.TRACKING
        if not self._is_tracking:
            self._pose = None
        if state.data == 'idle':
            self._is_halted = False
        self._steer()

    def _on_pose(self, pose: PoseStamped) -> None:
        self._pose = pose
        if self._is_in_sight():
            if self._goal is not None:
                self._goal_updates.publish(pose)
        elif self._is_tracking:
            self.get_logger().warning(
                f"A pose's stamp is over {self._timeout:g} s from this node's time: check the "
                "camera's clock and use_sim_time", throttle_duration_sec=5)

    def _is_in_sight(self) -> bool:
        # The state stays `tracking` when depth fails or the tracker dies; only the poses stop.
        if not self._is_tracking or self._pose is None:
            return False
        age = self.get_clock().now() - Time.from_msg(self._pose.header.stamp)
        return abs(age.nanoseconds) < self._timeout * 1e9

    def _steer(self) -> None:
        if self._goal is None:
            if self._is_in_sight() and not self._is_halted:
                self._send_goal()
        elif self._is_cancelling or not self._is_in_sight():
            self._cancel(self._goal)

    def _send_goal(self) -> None:
        if not self._nav2.server_is_ready():
            self.get_logger().warning(f'Waiting for Nav2 to serve {self._action_name}',
                                      throttle_duration_sec=5)
            return
        self.get_logger().info('The target is in sight: following it')
        self._cancel_at = 0.0
        self._goal = self._nav2.send_goal_async(self._new_goal())
        self._goal.add_done_callback(self._on_answer)

    def _cancel(self, goal: Future) -> None:
        """Ask once Nav2 has accepted the goal, and again until the goal has ended."""
        if not self._is_cancelling:
            self.get_logger().info('Cancelling the goal')
        self._is_cancelling = True
        if goal.done() and time.monotonic() >= self._cancel_at:
            self._cancel_at = time.monotonic() + CANCEL_SECONDS
            goal.result().cancel_goal_async().add_done_callback(partial(self._on_cancel, goal))

    def _on_answer(self, goal: Future) -> None:
        if goal.result().accepted:
            goal.result().get_result_async().add_done_callback(lambda _: self._on_end(goal))
        else:
            self._on_end(goal)

    def _on_cancel(self, goal: Future, answer: Future) -> None:
        # A Nav2 that has restarted will never send the result.
        if answer.result().return_code == CancelGoal.Response.ERROR_UNKNOWN_GOAL_ID:
            self._on_end(goal)

    def _on_end(self, goal: Future) -> None:
        if goal is not self._goal:
            return
        if not self._is_cancelling and self._is_in_sight():
            self.get_logger().warning(
                'Nav2 refused the goal, gave up or was told to stop. To follow again, call '
                'sparse_tracker/reset and choose the target anew')
            self._is_halted = True
        self._goal, self._is_cancelling = None, False


def main() -> None:
    run_node(Nav2Follower)


if __name__ == '__main__':
    main()
