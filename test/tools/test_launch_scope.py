"""Our launch description, included beside one that declares what Nav2's bring-up does."""

from pathlib import Path

import pytest

pytest.importorskip('launch_ros')

from launch import LaunchContext, LaunchDescription, LaunchDescriptionSource
from launch.actions import (
    DeclareLaunchArgument,
    GroupAction,
    IncludeLaunchDescription,
    OpaqueFunction,
)
from launch.substitutions import LaunchConfiguration
from launch.utilities import visit_all_entities_and_collect_futures

from sparse_tracker_ros.ros.runtime.launch_arguments import read_arguments, tracker_arguments
from sparse_tracker_ros.ros.runtime.launch_scope import scoped_description

ARGUMENTS = tracker_arguments(Path(__file__).parents[2] / 'config')
OUR_DEFAULTS = read_arguments({}, ARGUMENTS)
NAV2_DEFAULTS = {'params_file': 'nav2.yaml', 'namespace': 'base', 'use_sim_time': 'True',
                 'autostart': 'True', 'rviz': 'True'}
FOR_US = {'params_file': 'mine.yaml', 'namespace': 'left', 'autostart': 'false', 'image': 'raw'}


def include(description, **arguments):
    return IncludeLaunchDescription(
        LaunchDescriptionSource(description), launch_arguments=arguments.items())


class Bringup:
    """Makes includes of both files, and records the arguments that each gets."""

    def __init__(self):
        self.our_values, self.nav2_values = [], {}

    def ours(self, **arguments):
        return include(scoped_description(ARGUMENTS, self.our_values.append), **arguments)

    def nav2(self, **arguments):
        return include(LaunchDescription([
            *(DeclareLaunchArgument(name, default_value=value)
              for name, value in NAV2_DEFAULTS.items()),
            OpaqueFunction(function=lambda context: self.nav2_values.update(
                context.launch_configurations)),
        ]), **arguments)

    def run(self, actions, **command_line):
        visit_all_entities_and_collect_futures(
            LaunchDescription([include(LaunchDescription(actions), **command_line)]),
            LaunchContext())


@pytest.fixture
def bringup():
    return Bringup()


@pytest.mark.parametrize('passed', [{}, FOR_US])
@pytest.mark.parametrize('order', [1, -1])
def test_nothing_leaks_either_way(bringup, passed, order):
    bringup.run([bringup.ours(**passed), bringup.nav2()][::order])
    assert bringup.our_values == [OUR_DEFAULTS | passed]
    assert bringup.nav2_values == NAV2_DEFAULTS


def test_two_trackers_keep_their_own_arguments(bringup):
    bringup.run([OpaqueFunction(function=lambda _: [bringup.ours(**FOR_US), bringup.ours()])])
    assert bringup.our_values == [OUR_DEFAULTS | FOR_US, OUR_DEFAULTS]


@pytest.mark.parametrize('command_line', [{}, {'params_file': 'typed.yaml'}])
def test_the_including_file_keeps_its_own_value(bringup, command_line):
    bringup.run([DeclareLaunchArgument('params_file', default_value='robot.yaml'),
                 bringup.ours(params_file='mine.yaml'),
                 bringup.nav2(params_file=LaunchConfiguration('params_file'))], **command_line)
    assert bringup.our_values[0]['params_file'] == 'mine.yaml'
    assert bringup.nav2_values['params_file'] == command_line.get('params_file', 'robot.yaml')


def test_what_the_including_file_sets_is_inherited_except_autostart(bringup):
    bringup.run([DeclareLaunchArgument('image', default_value='front'),
                 GroupAction([bringup.ours()], launch_configurations={'depth': 'near'})],
                use_sim_time='true', autostart='false', map='office.yaml')
    assert bringup.our_values == [
        OUR_DEFAULTS | {'image': 'front', 'depth': 'near', 'use_sim_time': 'true'}]


def test_a_misspelt_argument_of_an_include_is_refused(bringup):
    with pytest.raises(ValueError, match='did you mean params_file'):
        bringup.run([bringup.ours(param_file='mine.yaml')])
