from pathlib import Path
import subprocess
import sys

import pytest

from sparse_tracker_ros.ros.runtime.launch_arguments import (
    FOLLOWER_ARGUMENTS,
    following_server_parameters,
    node_parameters,
    positive_number,
    read_arguments,
    refuse_unknown,
    tracker_arguments,
)
from sparse_tracker_ros.stream.settings import PARAMETERS

CONFIG = Path(__file__).parents[2] / 'config'
ARGUMENTS = FOLLOWER_ARGUMENTS + tracker_arguments(CONFIG)


def test_every_parameter_of_the_node_is_one_argument():
    names = [argument.name for argument in ARGUMENTS]
    assert node_parameters(CONFIG).keys() == PARAMETERS.keys() <= set(names)
    assert len(names) == len(set(names))


def test_the_arguments_need_no_numba():
    subprocess.run([sys.executable, '-c', "import sys; sys.modules['numba'] = None; "
                    'import sparse_tracker_ros.ros.runtime.launch_arguments'], check=True)


@pytest.mark.parametrize('name, hint', [
    ('target_hieght', 'did you mean target_height'),
    ('RVIZ', 'did you mean rviz'),
    ('particles', 'multiscale.particles or mil.particles'),
    ('xyzzy', '--show-args'),
])
def test_an_unknown_argument_is_refused(name, hint):
    with pytest.raises(ValueError, match=hint):
        refuse_unknown(['image', 'launch-prefix', name], ARGUMENTS)


def test_choices_are_read_in_any_case_and_checked():
    values = read_arguments({'rviz': 'TRUE'}, ARGUMENTS)
    assert (values['rviz'], values['hold'], values['target_height']) == ('true', 'true', '')
    with pytest.raises(ValueError, match="rviz must be true or false, not 'ture'"):
        read_arguments({'rviz': 'ture'}, ARGUMENTS)


@pytest.mark.parametrize('value', ['0', '-1', 'nan', 'inf', '0,5', [1]])
def test_a_speed_or_timeout_must_be_a_positive_number(value):
    with pytest.raises(ValueError, match='max_speed must be a number above 0'):
        positive_number('max_speed', value)


def test_follow_object_keeps_up_with_a_walker_and_stops_short_of_them():
    """On a straight line, with the server's law for speed and the stock smoother's braking."""
    server = following_server_parameters(float(read_arguments({}, ARGUMENTS)['max_speed']))
    top, radius = server['controller.v_linear_max'], server['controller.slowdown_radius']
    gaps, speed, step = [2.0], 0.0, 0.02
    for walker in [1.4] * 3000 + [0.0] * 500:
        seen = gaps[max(len(gaps) - 15, 0)]  # 0.3 s late
        wanted = min(top, top * (seen - 0.75) / radius) if seen > 1.15 else 0.0
        speed += min(max(wanted - speed, -2.5 * step), 2.5 * step)
        gaps.append(gaps[-1] + (walker - speed) * step)
    assert max(gaps) < 3 and 0.85 < gaps[-1] < 1.15
