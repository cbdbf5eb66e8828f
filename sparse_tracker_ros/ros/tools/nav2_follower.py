"""An example: follow the tracker's target with Nav2. `FollowingRules` decides; this only wires."""

from collections.abc import Callable
import time
from typing import Any

from ament_index_python.packages import PackageNotFoundError, get_package_share_path
from geometry_msgs.msg import PoseStamped
from nav2_msgs import action as nav2_actions
from rcl_interfaces.msg import ParameterDescriptor
import rclpy
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.time import Time
from std_msgs.msg import String

from sparse_tracker_ros.result import State
from sparse_tracker_ros.ros.runtime.launch_arguments import NO_FOLLOW_OBJECT, positive_number
from sparse_tracker_ros.ros.runtime.process import run_node
from sparse_tracker_ros.ros.tools.nav2_client import Nav2Client
from sparse_tracker_ros.ros.tools.velocity_relay import VelocityRelay
from sparse_tracker_ros.stream.following import ANSWER_SECONDS, FollowingRules, ListedGoal
from sparse_tracker_ros.stream.health import Warnings

STEP_SECONDS = 0.05
POSE_TOPIC = 'sparse_tracker/pose'


def _follow_point_tree() -> str:
    try:
        return str(get_package_share_path('nav2_bt_navigator') / 'behavior_trees/follow_point.xml')
    except PackageNotFoundError:
        raise ValueError('nav2_bt_navigator is not installed: run this where Nav2 runs') from None


class Nav2Follower(Node):
    """Sends a goal when the chosen target is in sight, and cancels it when it is not."""

    def __init__(self) -> None:
        # Kilted destroys even a node whose constructor raised.
        self._is_built = False
        super().__init__('nav2_follower')
        # Any type, because ROS reads detection_timeout:=1 as an integer.
        fixed = ParameterDescriptor(read_only=True, dynamic_typing=True)
        method = self.declare_parameter('method', 'follow_point', fixed).value
        timeout = positive_number(
            'detection_timeout', self.declare_parameter('detection_timeout', 0.5, fixed).value)

        self._pose = PoseStamped()
        self._nav2 = Nav2Client(self, *self._action_of(method), self._on_goals, self._on_refusal)
        self._rules = rules = FollowingRules(
            self._nav2, timeout, lambda: self.get_clock().now().nanoseconds / 1e9,
            Warnings(self.get_logger().warning, time.monotonic).warn)
        self._relay = VelocityRelay(self) if method == 'follow_object' else None
        self._goal_updates = self.create_publisher(PoseStamped, 'goal_update', 1)
        self._listen('state', lambda state: rules.on_state(state == State.TRACKING))
        self._listen('target_id', rules.on_target)
        self._listen('chosen_id', rules.on_choice)
        self.create_subscription(PoseStamped, POSE_TOPIC, self._on_pose, 1)
        self.create_timer(STEP_SECONDS, rules.step)
        self._is_built = True

    def destroy_node(self) -> None:
        """Leave no goal running."""
        if self._is_built:
            deadline = time.monotonic() + ANSWER_SECONDS
            self._rules.close()
            while self._rules.has_goal and time.monotonic() < deadline:
                rclpy.spin_once(self, timeout_sec=STEP_SECONDS)
            if self._relay is not None:
                self._relay.stop_robot()
            self._nav2.destroy()
        super().destroy_node()

    def _action_of(self, method: object) -> tuple[Any, str, Callable[[], Any]]:
        """Return the action's type, its name, and what makes its goal."""
        if method == 'follow_point':
            tree, action = _follow_point_tree(), nav2_actions.NavigateToPose
            return action, 'navigate_to_pose', lambda: action.Goal(
                pose=self._pose, behavior_tree=tree)
        if method != 'follow_object':
            raise ValueError(f'method must be follow_point or follow_object, not {method!r}')
        if not hasattr(nav2_actions, 'FollowObject'):
            raise ValueError(NO_FOLLOW_OBJECT)
        topic, action = self.resolve_topic_name(POSE_TOPIC), nav2_actions.FollowObject
        return action, 'follow_object', lambda: action.Goal(pose_topic=topic)

    def _listen(self, topic: str, tell: Callable[[str], None]) -> None:
        def on_message(message: String) -> None:
            tell(message.data)
            self._rules.step()

        latched = QoSProfile(depth=10, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self.create_subscription(String, f'sparse_tracker/{topic}', on_message, latched)

    def _on_pose(self, pose: PoseStamped) -> None:
        self._pose = pose
        self._rules.on_pose(Time.from_msg(pose.header.stamp).nanoseconds / 1e9)
        if self._rules.is_following:
            self._goal_updates.publish(pose)
        self._rules.step()

    def _on_goals(self, action: str, goals: list[ListedGoal]) -> None:
        self._rules.on_goals(action, goals)
        self._rules.step()

    def _on_refusal(self, goal_id: bytes) -> None:
        self._rules.on_refusal(goal_id)


def main() -> None:
    run_node(Nav2Follower)


if __name__ == '__main__':
    main()
