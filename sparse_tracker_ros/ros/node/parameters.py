"""Declares the settings as ROS parameters, and refuses bad values with the reason."""

from collections.abc import Callable
from difflib import get_close_matches
import sys
from typing import Any

from rcl_interfaces.msg import (
    FloatingPointRange,
    IntegerRange,
    ParameterDescriptor,
    SetParametersResult,
)
from rclpy.node import Node
from rclpy.parameter import Parameter

from sparse_tracker_ros.options import Option
from sparse_tracker_ros.stream.settings import (
    CHOICES,
    PARAMETERS,
    READ_ONLY,
    Settings,
    node_settings,
    read_value,
    tracker_arguments,
)

RCLPY_PARAMETERS = ('use_sim_time', 'start_type_description_service')
VALUE_FLAGS = ('-p', '--param', '--params-file')


class Parameters:
    """Holds every parameter's value. `on_tracker_change` gets the keywords of `create_tracker`.

    The node must have been made with `automatically_declare_parameters_from_overrides`, which is
    the only public way to see the names that a user gave, misspelt ones included.
    """

    def __init__(self, node: Node, last_given: dict[str, Parameter],
                 on_tracker_change: Callable[[dict[str, Any]], None]) -> None:
        self._on_tracker_change = on_tracker_change
        self._values = _declare(node, last_given)
        self._settings = node_settings(self._values)
        node.add_on_set_parameters_callback(self._on_set)

    def settings(self) -> Settings:
        return self._settings

    def tracker_arguments(self) -> dict[str, Any]:
        return tracker_arguments(self._values)

    def _on_set(self, parameters: list[Parameter]) -> SetParametersResult:
        try:
            self._values.update({new.name: read_value(PARAMETERS[new.name], new.value)
                                 for new in parameters if new.name in PARAMETERS})
        except ValueError as error:
            return SetParametersResult(successful=False, reason=str(error))
        self._settings = node_settings(self._values)
        self._on_tracker_change(self.tracker_arguments())
        return SetParametersResult(successful=True)


def _declare(node: Node, last_given: dict[str, Parameter]) -> dict[str, Any]:
    values = {name: declared.default for name, declared in PARAMETERS.items()}
    for name, given in node.get_parameters_by_prefix('').items():
        if name in PARAMETERS:
            values[name] = read_value(PARAMETERS[name], last_given.get(name, given).value)
            node.undeclare_parameter(name)
        elif name not in RCLPY_PARAMETERS:
            node.get_logger().warning(_unknown(name))
            node.undeclare_parameter(name)
    node.declare_parameters(
        '', [(name, value, _descriptor(PARAMETERS[name])) for name, value in values.items()],
        ignore_override=True)
    # ROS drops a file's section for another node's name without a word, so show what arrived.
    changed = [f'{name}={value}' for name, value in values.items()
               if value != PARAMETERS[name].default]
    node.get_logger().info(f'Parameters changed from the defaults: {", ".join(changed) or "none"}')
    return values


def read_last_given(node_name: str) -> dict[str, Parameter]:
    """Read each file and value alone: given 2 and then 1.7, ROS would keep the whole number.

    Call it before the node is made, since the ROS graph confuses two nodes of one name.
    """
    starts = [index for index, word in enumerate(sys.argv) if word in VALUE_FLAGS]
    given: dict[str, Parameter] = {}
    for start in starts if len(starts) > 1 else []:
        others = {other + offset for other in starts if other != start for offset in (0, 1)}
        reader = Node(
            node_name, use_global_arguments=False, start_parameter_services=False,
            cli_args=[word for index, word in enumerate(sys.argv) if index not in others],
            enable_rosout=False, automatically_declare_parameters_from_overrides=True)
        given.update(reader.get_parameters_by_prefix(''))
        reader.destroy_node()
    return given


def _unknown(name: str) -> str:
    close = get_close_matches(name.lower(), PARAMETERS, n=1)
    return f'Ignoring the unknown parameter {name!r}' + ''.join(
        f': did you mean {known!r}?' for known in close)


def _descriptor(declared: Option) -> ParameterDescriptor:
    # Dynamic typing leaves the type to `read_value`, which takes 5 for 5.0.
    descriptor = ParameterDescriptor(
        description=declared.doc, read_only=declared.name in READ_ONLY, dynamic_typing=True)
    if declared.name in CHOICES:
        descriptor.additional_constraints = f'One of {", ".join(CHOICES[declared.name])}'
    elif (low := declared.low) is not None and (high := declared.high) is not None:
        if declared.type is int:
            descriptor.integer_range = [IntegerRange(from_value=int(low), to_value=int(high))]
        else:
            descriptor.floating_point_range = [
                FloatingPointRange(from_value=float(low), to_value=float(high))]
    return descriptor
