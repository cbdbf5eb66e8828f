"""Start the tracker and, if asked, a source of images and rviz."""

from pathlib import Path

from ament_index_python.packages import get_package_share_path
from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

PACKAGE = 'sparse_tracker_ros'
CONFIG = get_package_share_path(PACKAGE) / 'config'

# Name, default, description. An empty default leaves the choice to the parameter file or the node.
ARGUMENTS = [
    ('image', 'image', 'The camera topic.'),
    ('camera_info', '', "The calibration topic, if it is not the image's sibling."),
    ('depth', '', 'A depth topic, registered to the image, for the pose.'),
    ('image_transport', '', 'raw or compressed.'),
    ('tracker', '', 'fused, multiscale or mil.'),
    ('params_file', str(CONFIG / 'tracker.yaml'), "The tracker's parameter file."),
    ('namespace', '', 'The namespace of everything started here.'),
    ('source', '', 'Also publish a webcam (0, /dev/video0), video, image folder or "synthetic".'),
    ('fixed_frame', 'camera', "rviz's Fixed Frame: the image's frame, which the tracker logs."),
]
SWITCHES = [
    ('hold', 'true', 'Hold a recorded source on its first frame until a target is chosen.'),
    ('rviz', 'false', 'Also start rviz.'),
    ('use_sim_time', 'false', 'Take the time from /clock.'),
]


def nodes(context: LaunchContext) -> list[Node]:
    given = context.launch_configurations
    switched_on = {name: given[name].lower() == 'true' for name, *_ in SWITCHES}
    clock = {'use_sim_time': switched_on['use_sim_time']}
    params_file = Path(given['params_file']).expanduser()
    # launch_ros would only warn, and run on defaults that the user meant to replace.
    if not params_file.is_file():
        raise RuntimeError(f'params_file {params_file} does not exist')

    started = [Node(
        package=PACKAGE, executable='tracker_node', namespace=given['namespace'], output='screen',
        # Named, so that the arguments outrank a file that names the node.
        name='sparse_tracker', parameters=[
            params_file,
            clock | {name: given[name] for name in ('tracker', 'image_transport') if given[name]},
        ],
        remappings=[(name, given[name]) for name in ('image', 'camera_info', 'depth')
                    if given[name]],
        on_exit=Shutdown(),
    )]
    if given['source']:
        source = ParameterValue(given['source'], value_type=str)
        started.append(Node(
            package=PACKAGE, executable='video_publisher', namespace=given['namespace'],
            output='screen',
            parameters=[clock | {'source': source, 'hold': switched_on['hold']}],
            remappings=[('image', given['image'])],
            on_exit=Shutdown(),
        ))
    if switched_on['rviz']:
        started.append(Node(
            package='rviz2', executable='rviz2', namespace=given['namespace'], parameters=[clock],
            arguments=['-d', str(CONFIG / 'tracker.rviz'), '-f', given['fixed_frame']],
        ))
    return started


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription([
        *(DeclareLaunchArgument(name, default_value=default, description=description)
          for name, default, description in ARGUMENTS),
        *(DeclareLaunchArgument(name, default_value=default, description=description,
                                choices=['true', 'false', 'True', 'False'])
          for name, default, description in SWITCHES),
        OpaqueFunction(function=nodes),
    ])
