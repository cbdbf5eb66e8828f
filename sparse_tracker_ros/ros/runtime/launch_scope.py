"""Keep a launch file's arguments apart from those of the files that are included beside it.

`launch` holds all arguments in one table, and an include writes its own there before the included
file runs. A GroupAction inside that file is too late to stop `params_file` going to or from Nav2.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
import inspect
from itertools import pairwise, takewhile
from typing import Any

from launch.actions import (
    DeclareLaunchArgument,
    GroupAction,
    IncludeLaunchDescription,
    OpaqueFunction,
    SetLaunchConfiguration,
)
from launch.launch_context import LaunchContext
from launch.launch_description import LaunchDescription
from launch.logging import get_logger
from launch.substitutions import SubstitutionFailure
from launch.utilities import perform_substitutions, visit_all_entities_and_collect_futures

from sparse_tracker_ros.ros.runtime.launch_arguments import (
    PACKAGE,
    Argument,
    read_arguments,
    refuse_unknown,
)

# A robot's own `autostart` is for Nav2's lifecycle manager, which would not start the tracker.
_NEVER_INHERITED = {'autostart'}

Setter = tuple[str, Any]  # An argument's name, and an action that gives it a value


def scoped_description(arguments: list[Argument],
                       create_actions: Callable[[dict[str, str]], list[Any]]) -> LaunchDescription:
    """Describe a launch file whose actions are made from its arguments' values."""
    # In a group, these serve `--show-args` and set nothing.
    declarations = GroupAction([
        DeclareLaunchArgument(
            name, default_value=default,
            description=f'{description} ({" or ".join(choices)})' if choices else description)
        for name, default, description, choices in arguments])
    return LaunchDescription([declarations, OpaqueFunction(
        function=lambda context: create_actions(_take_arguments(context, arguments)))])


def _take_arguments(context: LaunchContext, arguments: list[Argument]) -> dict[str, str]:
    """Read what our include passes, and what the files around it set. Then undo the include."""
    path = _entities_being_visited()[:-1]  # It now ends at our own description.
    passed = set()
    if path[1:] and isinstance(path[-2], IncludeLaunchDescription):
        ours = path.pop()
        passed = {name for name, _ in _setters_of(context, path[-1], ours)}
    refuse_unknown(sorted(passed), arguments)
    inherited = [setter for parent, child in pairwise(path)
                 for setter in _setters_of(context, parent, child)]

    table = context.launch_configurations
    present = {argument.name for argument in arguments} & table.keys()
    meant = passed | {name for name, _ in inherited} - _NEVER_INHERITED
    if others := present - meant:
        get_logger(PACKAGE).info(
            f"Not taking another launch file's {', '.join(sorted(others))}. To share an argument, "
            'pass it to the include')
    values = read_arguments({name: table[name] for name in present & meant}, arguments)

    for name in passed & present:
        del table[name]
    for name, action in inherited:
        if name in passed:
            with suppress(SubstitutionFailure):
                action.visit(context)
    return values


def _entities_being_visited() -> list[Any]:
    """Return the path from the outermost launch description to the action that is running.

    The context does not record it, but `launch` visits the tree by recursion.
    """
    visit = visit_all_entities_and_collect_futures.__code__
    return [call.frame.f_locals[visit.co_varnames[0]] for call in reversed(inspect.stack(0))
            if call.frame.f_code is visit]


def _setters_of(context: LaunchContext, parent: Any, child: Any) -> Iterator[Setter]:
    """List what `parent` itself sets before it comes to `child`."""
    if isinstance(parent, IncludeLaunchDescription):
        actions = [SetLaunchConfiguration(*argument) for argument in parent.launch_arguments]
    else:
        actions = parent.describe_sub_entities()
    for action in takewhile(lambda action: action is not child, actions):
        if isinstance(action, DeclareLaunchArgument):
            yield action.name, action
        elif isinstance(action, SetLaunchConfiguration):
            yield perform_substitutions(context, action.name), action
