"""Send and cancel the following goal, and watch every goal that Nav2 is given."""

from collections.abc import Callable
from functools import partial
import time
from typing import Any

from action_msgs.msg import GoalInfo, GoalStatusArray
from action_msgs.srv import CancelGoal
from rclpy.action import ActionClient
from rclpy.node import Node
from rclpy.qos import qos_profile_action_status_default
from rclpy.subscription import Subscription
from rclpy.task import Future
from rclpy.time import Time
from unique_identifier_msgs.msg import UUID

from sparse_tracker_ros.stream.following import MOTION_ACTIONS, ListedGoal

# Latched messages, such as an earlier choice or a goal that is running, arrive within this time.
DISCOVERY_SECONDS = 1.5


class Nav2Client:
    """The `Navigator` of `FollowingRules`. `new_goal` makes the request of the action."""

    def __init__(self, node: Node, action_type: Any, action: str, new_goal: Callable[[], Any],
                 on_goals: Callable[[str, list[ListedGoal]], None],
                 on_refusal: Callable[[bytes], None]) -> None:
        self.action = action
        self._node = node
        self._new_goal = new_goal
        self._on_goals = on_goals
        self._on_refusal = on_refusal
        self._created_at = time.monotonic()
        self._statuses = {name: self._subscribe(name) for name in MOTION_ACTIONS}
        self._servers: dict[str, set[bytes]] = {name: set() for name in MOTION_ACTIONS}
        self._sender = ActionClient(node, action_type, action)
        # ActionClient cancels only a goal whose answer it has had.
        self._canceller = node.create_client(CancelGoal, f'{action}/_action/cancel_goal')
        node.create_timer(1.0, self._forget_gone_servers)

    def is_ready(self) -> bool:
        if time.monotonic() - self._created_at < DISCOVERY_SECONDS:
            return False
        if self._sender.server_is_ready() and self._canceller.service_is_ready():
            return True
        self._node.get_logger().warning(
            f'Waiting for Nav2 to serve {self._node.resolve_topic_name(self.action)}',
            throttle_duration_sec=5)
        return False

    def send(self, goal_id: bytes) -> None:
        self._node.get_logger().info('The target is in sight: following it')
        answer = self._sender.send_goal_async(self._new_goal(), goal_uuid=UUID(uuid=list(goal_id)))
        answer.add_done_callback(partial(self._on_answer, goal_id))

    def cancel(self, goal_id: bytes) -> None:
        self._node.get_logger().info('Cancelling the goal')
        request = CancelGoal.Request(goal_info=GoalInfo(goal_id=UUID(uuid=list(goal_id))))
        # The status topic tells what came of it.
        self._canceller.remove_pending_request(self._canceller.call_async(request))

    def destroy(self) -> None:
        self._sender.destroy()

    def _on_answer(self, goal_id: bytes, answer: Future) -> None:
        if not answer.result().accepted:
            self._on_refusal(goal_id)

    def _subscribe(self, action: str) -> Subscription:
        return self._node.create_subscription(
            GoalStatusArray, f'{action}/_action/status', partial(self._on_status, action),
            qos_profile_action_status_default)

    def _on_status(self, action: str, message: GoalStatusArray) -> None:
        self._servers[action] |= self._find_servers(action)
        self._on_goals(action, [
            ListedGoal(bytes(goal.goal_info.goal_id.uuid), goal.status,
                       Time.from_msg(goal.goal_info.stamp).nanoseconds / 1e9)
            for goal in message.status_list])

    def _forget_gone_servers(self) -> None:
        """A server that dies leaves its goals listed as running, and its successor lists none."""
        for action, known in self._servers.items():
            servers = self._servers[action] = self._find_servers(action)
            if known - servers:
                self._on_goals(action, [])
                # A successor that has goals already sends its list to a new subscription.
                self._node.destroy_subscription(self._statuses[action])
                self._statuses[action] = self._subscribe(action)

    def _find_servers(self, action: str) -> set[bytes]:
        publishers = self._node.get_publishers_info_by_topic(self._statuses[action].topic_name)
        return {bytes(publisher.endpoint_gid) for publisher in publishers}
