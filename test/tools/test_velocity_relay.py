from geometry_msgs.msg import Twist, TwistStamped
import pytest

from sparse_tracker_ros.ros.tools.velocity_relay import VelocityRelay


@pytest.mark.parametrize('robot_type', [Twist, TwistStamped])
def test_commands_reach_the_robot_in_its_own_type_and_silence_stops_it(peer, robot_type):
    VelocityRelay(peer.node)
    server = peer.node.create_publisher(TwistStamped, 'following_server/cmd_vel', 1)
    command = TwistStamped()
    command.header.stamp.sec, command.twist.linear.x, command.twist.angular.z = 7, 1.4, -0.5
    timer = peer.node.create_timer(0.02, lambda: server.publish(command))
    heard = peer.listen(robot_type, 'cmd_vel_nav')
    peer.wait_for(lambda: (command.twist if robot_type is Twist else command) in heard)
    timer.cancel()
    peer.wait_for(lambda: getattr(heard[-1], 'twist', heard[-1]) == Twist())
