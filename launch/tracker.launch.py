"""Start the tracker and, if asked, a source of images and rviz."""

from pathlib import Path

from ament_index_python.packages import get_package_share_path, get_packages_with_prefixes
from launch import LaunchDescription
from launch.actions import Shutdown
from launch.logging import get_logger
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from sparse_tracker_ros.ros.runtime.launch_arguments import (
    PACKAGE,
    node_parameters,
    tracker_arguments,
)
from sparse_tracker_ros.ros.runtime.launch_scope import scoped_description

CONFIG = get_package_share_path(PACKAGE) / 'config'


def nodes(given: dict[str, str]) -> list[Node]:
    clock = {'use_sim_time': given['use_sim_time'] == 'true'}
    params_file = Path(given['params_file']).expanduser()
    # launch_ros would only warn, and run on defaults that the user meant to replace.
    if not params_file.is_file():
        raise ValueError(f'params_file {params_file} does not exist')
    # As typed: the node reads and checks each value.
    overrides = {name: ParameterValue(given[name], value_type=str)
                 for name in node_parameters(CONFIG) if given[name]}

    started = [Node(
        package=PACKAGE, executable='tracker_node', namespace=given['namespace'], output='screen',
        # Named, so that the arguments outrank a file that names the node.
        name='sparse_tracker', parameters=[params_file, clock | overrides],
        remappings=[(name, given[name]) for name in ('image', 'camera_info', 'depth')
                    if given[name]],
        on_exit=Shutdown(),
    )]
    if given['source']:
        source = ParameterValue(given['source'], value_type=str)
        started.append(Node(
            package=PACKAGE, executable='video_publisher', namespace=given['namespace'],
            output='screen',
            parameters=[clock | {'source': source, 'hold': given['hold'] == 'true'}],
            remappings=[('image', given['image'])],
            on_exit=Shutdown(),
        ))
    if given['rviz'] == 'true' and 'rviz2' in get_packages_with_prefixes():
        fixed_frame = given['fixed_frame'] or given['camera_frame'] or 'camera'
        started.append(Node(
            package='rviz2', executable='rviz2', namespace=given['namespace'], parameters=[clock],
            arguments=['-d', str(CONFIG / 'tracker.rviz'), '-f', fixed_frame],
        ))
    elif given['rviz'] == 'true':
        get_logger(PACKAGE).warning(
            'Going on without rviz, which is not installed: apt install ros-$ROS_DISTRO-rviz2')
    return started


def generate_launch_description() -> LaunchDescription:
    return scoped_description(tracker_arguments(CONFIG), nodes)
