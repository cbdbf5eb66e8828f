"""Pass the following server's commands on, in the type that the robot takes.

Nav2's servers send `Twist` or `TwistStamped` as a parameter says, and the wrong one is unheard.
"""

from geometry_msgs.msg import Twist, TwistStamped
from rclpy.node import Node
from rclpy.publisher import Publisher

INPUT = 'following_server/cmd_vel'
OUTPUT = 'cmd_vel_nav'
TYPES = {'geometry_msgs/msg/Twist': Twist, 'geometry_msgs/msg/TwistStamped': TwistStamped}
# Nav2's smoother would hold the last command of a server that has died for a whole second.
SILENCE_SECONDS = 0.3


class VelocityRelay:
    """Reads `TwistStamped` on INPUT, and publishes on OUTPUT what its subscribers read."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._topic = node.resolve_topic_name(OUTPUT)
        self._output: Publisher | None = None
        node.create_subscription(TwistStamped, INPUT, self._on_command, 1)
        node.create_timer(0.5, self._match_subscribers)
        self._silence = node.create_timer(SILENCE_SECONDS, self.stop_robot)
        self._silence.cancel()

    def stop_robot(self) -> None:
        """Send one zero command, if the server has been commanding the robot."""
        if not self._silence.is_canceled():
            self._silence.cancel()
            still = TwistStamped()
            still.header.stamp = self._node.get_clock().now().to_msg()
            self._publish(still)

    def _match_subscribers(self) -> None:
        wanted = [TYPES[subscriber.topic_type]
                  for subscriber in self._node.get_subscriptions_info_by_topic(self._topic)
                  if subscriber.topic_type in TYPES]
        if self._output is not None and self._output.msg_type not in wanted:
            self._node.destroy_publisher(self._output)
            self._output = None
        if self._output is None and wanted:
            self._output = self._node.create_publisher(wanted[0], OUTPUT, 1)

    def _on_command(self, command: TwistStamped) -> None:
        self._publish(command)
        if command.twist == Twist():  # Somebody else may steer from here on.
            self._silence.cancel()
        else:
            self._silence.reset()

    def _publish(self, command: TwistStamped) -> None:
        if self._output is None:
            self._node.get_logger().warning(
                f"Nothing reads {self._topic}: is Nav2's velocity smoother running?",
                throttle_duration_sec=5)
        else:
            self._output.publish(command.twist if self._output.msg_type is Twist else command)
