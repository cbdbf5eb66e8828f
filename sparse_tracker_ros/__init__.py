"""Sparse-representation object trackers. Importing this package imports nothing from ROS."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from sparse_tracker_ros.geometry import Box
from sparse_tracker_ros.result import Result, State

if TYPE_CHECKING:
    from sparse_tracker_ros.tracking import create_tracker

__all__ = ['Box', 'Result', 'State', 'create_tracker']


def __getattr__(name: str) -> Any:
    # Loading Numba takes most of a second, which the tools that track nothing need not wait for.
    if name == 'create_tracker':
        return import_module('sparse_tracker_ros.tracking').create_tracker
    raise AttributeError(f'module {__name__!r} has no attribute {name!r}')
