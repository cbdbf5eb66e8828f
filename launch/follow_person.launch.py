"""An example: follow the tracked person with a running Nav2. Takes tracker.launch.py's arguments.

The robot moves as soon as a target is chosen. Read docs/nav2.md first.
"""

from ament_index_python.packages import get_package_share_path, get_packages_with_prefixes
from launch import Action, LaunchDescription
from launch.actions import GroupAction, IncludeLaunchDescription, Shutdown
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch_ros.actions import Node

from sparse_tracker_ros.ros.runtime.launch_arguments import (
    FOLLOWER_ARGUMENTS,
    NO_FOLLOW_OBJECT,
    PACKAGE,
    following_server_parameters,
    positive_number,
    tracker_arguments,
)
from sparse_tracker_ros.ros.runtime.launch_scope import scoped_description

SHARE = get_package_share_path(PACKAGE)
TRACKER_ARGUMENTS = tracker_arguments(SHARE / 'config')


def actions(given: dict[str, str]) -> list[Action]:
    """Check everything first: an error after a node has started would leave it running."""
    clock = {'use_sim_time': given['use_sim_time'] == 'true'}
    timeout = {
        'detection_timeout': positive_number('detection_timeout', given['detection_timeout'])}
    server = following_server_parameters(positive_number('max_speed', given['max_speed']))
    common = {'namespace': given['namespace'], 'output': 'screen'}

    started = [
        GroupAction([IncludeLaunchDescription(
            PythonLaunchDescriptionSource(str(SHARE / 'launch' / 'tracker.launch.py')),
            launch_arguments=[(name, given[name]) for name, *_ in TRACKER_ARGUMENTS])]),
        Node(package=PACKAGE, executable='nav2_follower', on_exit=Shutdown(),
             parameters=[clock | timeout | {'method': given['method']}], **common),
    ]
    if given['method'] == 'follow_object':
        installed = get_packages_with_prefixes()
        if 'opennav_following' not in installed:
            raise ValueError(NO_FOLLOW_OBJECT)
        if 'nav2_lifecycle_manager' not in installed:
            raise ValueError('nav2_lifecycle_manager is not installed: run this where Nav2 runs')
        started += [
            # The server checks for no obstacles. nav2_follower passes its commands on to
            # cmd_vel_nav, so that they go through Nav2's collision monitor.
            Node(package='opennav_following', executable='opennav_following',
                 name='following_server', parameters=[clock | timeout | server],
                 remappings=[('cmd_vel', 'following_server/cmd_vel'), ('/tf', 'tf'),
                             ('/tf_static', 'tf_static')], **common),
            Node(package='nav2_lifecycle_manager', executable='lifecycle_manager',
                 name='lifecycle_manager_following',
                 parameters=[clock | {'autostart': True, 'node_names': ['following_server']}],
                 **common),
        ]
    return started


def generate_launch_description() -> LaunchDescription:
    return scoped_description(FOLLOWER_ARGUMENTS + TRACKER_ARGUMENTS, actions)
