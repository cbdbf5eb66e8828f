"""An example: follow the tracked person with a running Nav2. Takes tracker.launch.py's arguments.

The robot moves as soon as a target is chosen. Read docs/nav2.md first.
"""

from pathlib import Path

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription, OpaqueFunction
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch_ros.actions import Node


def nodes(context: LaunchContext) -> list[Node]:
    given = context.launch_configurations
    clock = {'use_sim_time': given['use_sim_time'].lower() == 'true'}
    timeout = {'detection_timeout': float(given['detection_timeout'])}
    common = {'namespace': given['namespace'], 'output': 'screen'}

    started = [Node(package='sparse_tracker_ros', executable='nav2_follower',
                    parameters=[clock | timeout | {'method': given['method']}], **common)]
    if given['method'] == 'follow_object':
        started += [
            # The server checks for no obstacles, so it drives through Nav2's collision monitor.
            Node(package='opennav_following', executable='opennav_following',
                 name='following_server', parameters=[clock | timeout],
                 remappings=[('cmd_vel', 'cmd_vel_nav'), ('/tf', 'tf'),
                             ('/tf_static', 'tf_static')], **common),
            Node(package='nav2_lifecycle_manager', executable='lifecycle_manager',
                 name='lifecycle_manager_following',
                 parameters=[clock | {'autostart': True, 'node_names': ['following_server']}],
                 **common),
        ]
    return started


def generate_launch_description() -> LaunchDescription:
    tracker = Path(__file__).with_name('tracker.launch.py')
    return LaunchDescription([
        DeclareLaunchArgument(
            'method', default_value='follow_point', choices=['follow_point', 'follow_object'],
            description='follow_point plans around obstacles; follow_object needs Nav2 1.3.13.'),
        DeclareLaunchArgument(
            'detection_timeout', default_value='0.5',
            description="Stop when the target's newest pose is this many seconds old."),
        IncludeLaunchDescription(PythonLaunchDescriptionSource(str(tracker))),
        OpaqueFunction(function=nodes),
    ])
