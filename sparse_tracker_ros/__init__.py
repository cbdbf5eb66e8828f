"""Sparse-representation object trackers. Importing this package imports nothing from ROS."""

from sparse_tracker_ros.geometry import Box
from sparse_tracker_ros.result import Result, State
from sparse_tracker_ros.trackers import create_tracker

__all__ = ['Box', 'Result', 'State', 'create_tracker']
