"""The launch files' arguments, and what their values mean.

`ros2 launch` runs on the system's Python, so nothing that this file imports may need Numba.
"""

from collections.abc import Iterable, Iterator, Mapping
from difflib import get_close_matches
import math
from pathlib import Path
from typing import Any, NamedTuple

import yaml

PACKAGE = 'sparse_tracker_ros'
NO_FOLLOW_OBJECT = (
    "follow_object needs Nav2's opennav_following, which Jazzy has from 1.3.13, and Humble and "
    'Kilted lack. Install it, or use method:=follow_point')

# `launch` itself reads these.
_LAUNCH_SETTINGS = ('launch-prefix', 'launch-prefix-filter', 'emulate_tty', 'sigterm_timeout',
                    'sigkill_timeout')
_SWITCH = ('true', 'false')
# The robot slows from this long before it would arrive. At full speed it could not stop in time.
_SLOWDOWN_SECONDS = 1.0


class Argument(NamedTuple):
    """An empty default leaves the choice to the parameter file or the node."""

    name: str
    default: str
    description: str
    choices: tuple[str, ...] = ()


FOLLOWER_ARGUMENTS = [
    Argument('method', 'follow_point', 'follow_point plans around obstacles; follow_object does '
             'not, and needs opennav_following.', ('follow_point', 'follow_object')),
    Argument('detection_timeout', '0.5',
             "Stop when the target's newest pose is this many seconds old."),
    Argument('max_speed', '1.5', "follow_object's top speed, in metres a second."),
]


def tracker_arguments(config: Path) -> list[Argument]:
    """Return the arguments of tracker.launch.py. `config` is the package's config folder."""
    return [
        Argument('image', 'image', 'The camera topic.'),
        Argument('camera_info', '', "The calibration topic, if it is not the image's sibling."),
        Argument('depth', '', 'A depth topic, registered to the image, for the pose.'),
        Argument('params_file', str(config / 'tracker.yaml'), "The tracker's parameter file."),
        Argument('namespace', '', 'The namespace of everything started here.'),
        Argument('use_sim_time', 'false', 'Take the time from /clock.', _SWITCH),
        Argument('source', '',
                 'Also publish a webcam (0, /dev/video0), video, image folder or "synthetic".'),
        Argument('hold', 'true',
                 'Hold a recorded source on its first frame until a target is chosen.', _SWITCH),
        Argument('rviz', 'false', 'Also start rviz.', _SWITCH),
        Argument('fixed_frame', '', "rviz's Fixed Frame: the image's frame, which the tracker "
                 'logs. Empty takes camera_frame, or else camera.'),
        *(Argument(name, '', f"Outranks params_file. The node's default is {default!r}.")
          for name, default in node_parameters(config).items()),
    ]


def node_parameters(config: Path) -> dict[str, Any]:
    """Return each parameter's default, from the file that is generated from their declarations."""
    def flattened(section: dict[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
        for name, value in section.items():
            if isinstance(value, dict):
                yield from flattened(value, f'{prefix}{name}.')
            else:
                yield prefix + name, value

    shipped = yaml.safe_load((config / 'tracker.yaml').read_bytes())
    return dict(flattened(shipped['/**']['ros__parameters'], ''))


def refuse_unknown(names: Iterable[str], arguments: Iterable[Argument]) -> None:
    """Raise ValueError for a name that `launch` would drop without a word."""
    known = [argument.name for argument in arguments]
    for name in names:
        if name not in known and name not in _LAUNCH_SETTINGS:
            close = ([full for full in known if full.endswith(f'.{name}')]
                     or get_close_matches(name.lower(), known, n=1))
            hint = f'did you mean {" or ".join(close)}?' if close else '--show-args lists them'
            raise ValueError(f'there is no launch argument {name!r}: {hint}')


def read_arguments(given: Mapping[str, str], arguments: Iterable[Argument]) -> dict[str, str]:
    """Return every argument's value, with each choice in its listed spelling."""
    values = {}
    for name, default, _, choices in arguments:
        values[name] = value = given.get(name) or default
        if choices:
            values[name] = value.strip().lower()
            if values[name] not in choices:
                raise ValueError(f'{name} must be {" or ".join(choices)}, not {value!r}')
    return values


def positive_number(name: str, value: Any) -> float:
    try:
        if 0 < float(value) < math.inf:
            return float(value)
    except (TypeError, ValueError):
        pass
    raise ValueError(f'{name} must be a number above 0, not {value!r}')


def following_server_parameters(max_speed: float) -> dict[str, Any]:
    """Return what opennav_following needs to keep up with a walker; by itself it does 0.25 m/s."""
    return {
        'enable_stamped_cmd_vel': True,  # nav2_follower passes it on in the robot's own type.
        'controller.v_linear_max': max_speed,
        'controller.v_linear_min': min(0.1, max_speed),
        'controller.slowdown_radius': max_speed * _SLOWDOWN_SECONDS,
    }
