"""The life of a ROS process: start, spin, and exit with code 0 when it is told to stop."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
import math
import os
import signal
import sys
import threading
import time
from typing import TypeVar

import rclpy
from rclpy.exceptions import NameValidationException, ParameterException
from rclpy.logging import get_logging_directory
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from sparse_tracker_ros.ros.runtime.shared_memory import remove_own_segments

AnyNode = TypeVar('AnyNode', bound=Node)

# Python handles a signal only between waits, so no wait may be longer than this.
POLL_SECONDS = 0.1
# A compilation cannot be interrupted, so a process that is busy for this long is cut short.
GRACE_SECONDS = 3.0

_stop = threading.Event()


@contextmanager
def ros_node(create_node: Callable[[], AnyNode]) -> Iterator[AnyNode]:
    """Start ROS and a node for the block. `destroy_node` runs while the node can still publish.

    A bad value, name or file ends the process with a message and code 1.
    """
    _handle_stop_signals(_request_stop)
    with ExitStack() as clean_up:
        with errors_in_one_line():
            _start_ros()
            clean_up.callback(rclpy.try_shutdown)
            node = create_node()
        clean_up.callback(node.destroy_node)
        rclpy.get_global_executor().add_node(node)
        yield node


def run_node(create_node: Callable[[], Node]) -> None:
    """Spin a node on one thread until a signal comes or a callback calls `sys.exit`."""
    with ros_node(create_node):
        spin_until(lambda: False)


def spin_until(condition: Callable[[], object], timeout: float = math.inf) -> bool:
    """Run callbacks until `condition()` holds; False on a timeout. Exits when told to stop."""
    deadline = time.monotonic() + timeout
    while not condition():
        if _stop.is_set():
            sys.exit()
        left = deadline - time.monotonic()
        if left <= 0:
            return False
        rclpy.get_global_executor().spin_once(min(left, POLL_SECONDS))
    return True


@contextmanager
def errors_in_one_line() -> Iterator[None]:
    """Exit with code 1 and no traceback on an error that is the user's to fix."""
    try:
        yield
    except (ValueError, OSError, NameValidationException, ParameterException) as error:
        sys.exit(f'error: {error}')


def _start_ros() -> None:
    no_log_file = [] if _can_write_logs() else ['--ros-args', '--disable-external-lib-logs']
    try:
        # rclpy's own handlers shut the context down under running callbacks, which then raise.
        rclpy.init(args=sys.argv + no_log_file, signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:  # A mistyped ROS argument, or a bad parameter file.
        raise ValueError(error) from None


def _can_write_logs() -> bool:
    """ROS refuses to start without its log folder, which is in the home by default."""
    try:
        folder = get_logging_directory()
        folder.mkdir(parents=True, exist_ok=True)
    except (OSError, RuntimeError):
        return False
    return os.access(folder, os.W_OK)


def _request_stop(*_: object) -> None:
    # `ros2 launch` passes on a Ctrl-C that the terminal has delivered already.
    _handle_stop_signals(signal.SIG_IGN)
    _stop.set()
    deadline = threading.Timer(GRACE_SECONDS, _exit_now)
    deadline.daemon = True
    deadline.start()


def _exit_now() -> None:
    remove_own_segments()
    os._exit(0)


def _handle_stop_signals(handler: Callable[..., None] | signal.Handlers) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, handler)
    # The terminal or the SSH link has closed. Under nohup, the user wants that ignored.
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signal.signal(signal.SIGHUP, handler)
