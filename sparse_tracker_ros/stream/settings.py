"""Every parameter of the node: its declaration, and how a person's value for it is read."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
import re
from typing import Any

from sparse_tracker_ros.options import Option, RunOptions, describe, option
from sparse_tracker_ros.tracking import DEFAULT_TRACKER, TRACKERS


@dataclass(frozen=True)
class Settings:
    """The parameters that are the node's own."""

    tracker: str = option(
        DEFAULT_TRACKER, 'Which tracker runs. Changing it keeps the current target.')
    image_transport: str = option(
        'raw', 'With compressed, read JPEG or PNG from the image topic + /compressed.')
    depth_transport: str = option(
        'raw', 'With compressedDepth, read PNG or RVL from the depth topic + /compressedDepth.')
    reliability: str = option(
        'auto', 'How the three inputs are subscribed. auto follows their publishers.')
    rectified: bool = option(
        False, "The image is rectified: use CameraInfo's P, and not its K and D. A topic with "
        'image_rect in its name needs no telling.')
    restamp: bool = option(
        False, "Stamp outputs with the image's arrival, for a camera whose stamps are wrong.")
    camera_frame: str = option('', "The camera's optical frame. Empty takes the image's own.")
    target_height: float = option(
        0.0, 'Metres. Gives a rough range from the height of the box, or checks the depth if '
        'there is any; 0 is off.', 0.0, 50.0)
    publish_tf: bool = option(False, "Broadcast the target's frame with each pose.")
    target_frame: str = option(
        '', "The target's frame. Empty joins the node's namespace, its name and _target.")
    image_timeout: float = option(
        0.5, 'Seconds without a usable image after which the target is lost.', 0.05, 3600.0)
    lost_timeout: float = option(
        10.0, 'Seconds of searching after which the node goes idle; 0 is never.', 0.0, 86400.0)
    debug_rate: float = option(
        15.0, 'The most debug images a second; 0 is no cap.', 0.0, 1000.0)
    autostart: bool = option(True, 'Configure and activate at start, with no lifecycle manager.')


# Parameters change while the node runs, so each part asks for them anew.
CurrentSettings = Callable[[], Settings]

CHOICES = {
    'tracker': tuple(TRACKERS),
    'image_transport': ('raw', 'compressed'),
    'depth_transport': ('raw', 'compressedDepth'),
    'reliability': ('auto', 'reliable', 'best_effort'),
}
READ_ONLY = ('image_transport', 'depth_transport', 'autostart')

NODE_PARAMETERS = describe(Settings) + describe(RunOptions)
PARAMETERS = {declared.name: declared for declared in NODE_PARAMETERS + [
    declared._replace(name=f'{tracker}.{declared.name}')
    for tracker, method in TRACKERS.items() for declared in describe(method.Options)]}


def read_value(declared: Option, value: Any) -> Any:
    """Return what a value means, however it was spelt, or raise ValueError with what is allowed.

    YAML gives `10` and `"10"` other types than `10.0`, and ROS alone would refuse them.
    """
    if declared.type is str:
        return _read_text(declared.name, value)
    if declared.type is bool:
        spellings = {'true': True, '1': True, 'false': False, '0': False}
        return declared.checked(spellings.get(str(value).strip().lower(), value))
    if isinstance(value, str):
        with suppress(ValueError):
            value = float(value)
    if isinstance(value, float) and value.is_integer() and declared.type is int:
        value = int(value)
    return declared.checked(value)


def node_settings(values: dict[str, Any]) -> Settings:
    """Pick the node's own settings from the values of all parameters."""
    return Settings(**{declared.name: values[declared.name] for declared in describe(Settings)})


def tracker_arguments(values: dict[str, Any]) -> dict[str, Any]:
    """Pick the keywords of `create_tracker` from the values of all parameters."""
    prefix = values['tracker'] + '.'
    return {
        'name': values['tracker'],
        **{declared.name: values[declared.name] for declared in describe(RunOptions)},
        **{name.removeprefix(prefix): value
           for name, value in values.items() if name.startswith(prefix)},
    }


def _read_text(name: str, value: Any) -> str:
    if name in CHOICES:
        for choice in CHOICES[name]:
            if _letters(choice) == _letters(str(value)):
                return choice
        raise ValueError(f'{name} must be one of {", ".join(CHOICES[name])}, not {value!r}')
    if not isinstance(value, str):
        raise ValueError(f'{name} must be text, not {value!r}: put it in quotes')
    # The other texts are frames, and tf2 refuses the leading slash that ROS 1 allowed.
    return value.strip().lstrip('/')


def _letters(text: str) -> str:
    return re.sub(r'[\s_-]', '', text.lower())
