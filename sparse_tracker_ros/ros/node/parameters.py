"""Declares the settings as ROS parameters, and refuses bad values with the reason."""

from collections.abc import Callable
from difflib import get_close_matches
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
from sparse_tracker_ros.stream.settings import CHOICES, PARAMETERS, READ_ONLY, read_value

RCLPY_PARAMETERS = ('use_sim_time', 'start_type_description_service')
Values = dict[str, Any]


def declare_parameters(node: Node, on_change: Callable[[Values], None]) -> Values:
    """Return every parameter's value, and pass them all to `on_change` after each later change.

    The node must have been made with `automatically_declare_parameters_from_overrides`, which is
    the only public way to see the names that a user gave, misspelt ones included.
    """
    values = {name: declared.default for name, declared in PARAMETERS.items()}
    for name, given in node.get_parameters_by_prefix('').items():
        if name in PARAMETERS:
            values[name] = read_value(PARAMETERS[name], given.value)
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

    def on_set(parameters: list[Parameter]) -> SetParametersResult:
        try:
            values.update({new.name: read_value(PARAMETERS[new.name], new.value)
                           for new in parameters if new.name in PARAMETERS})
        except ValueError as error:
            return SetParametersResult(successful=False, reason=str(error))
        on_change(values)
        return SetParametersResult(successful=True)

    node.add_on_set_parameters_callback(on_set)
    return values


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
