"""The life of a ROS process: start, spin, and exit with code 0 on Ctrl-C or SIGTERM."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
import os
import signal
import sys
import threading

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

# Python handles a signal only between waits, so no wait may be longer than this.
POLL_SECONDS = 0.1
# A compilation cannot be interrupted, so a process that is busy for this long is cut short.
GRACE_SECONDS = 3.0


@contextmanager
def ros_session() -> Iterator[threading.Event]:
    """Start ROS for the block, and yield an event that Ctrl-C or SIGTERM sets.

    rclpy's own handlers shut the context down under running callbacks, which then raise.
    """
    stop = threading.Event()

    def request_stop(*_: object) -> None:
        # `ros2 launch` passes on a Ctrl-C that the terminal has delivered already.
        _handle_stop_signals(signal.SIG_IGN)
        stop.set()
        deadline = threading.Timer(GRACE_SECONDS, os._exit, [0])
        deadline.daemon = True
        deadline.start()

    _handle_stop_signals(request_stop)
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    try:
        yield stop
    finally:
        rclpy.try_shutdown()


def run_node(create_node: Callable[[], Node]) -> None:
    """Spin a node on one thread until a signal comes or a callback calls `sys.exit`.

    A `ValueError` or `OSError` from `create_node` is the user's to fix: it ends the process with
    one line and code 1. `destroy_node` runs while the node can still publish.
    """
    with ros_session() as stop:
        try:
            node = create_node()
        except (ValueError, OSError) as error:
            sys.exit(f'error: {error}')
        executor = SingleThreadedExecutor()
        executor.add_node(node)
        try:
            while not stop.is_set():
                executor.spin_once(POLL_SECONDS)
        finally:
            node.destroy_node()
            executor.shutdown()


def _handle_stop_signals(handler: Callable[..., None] | signal.Handlers) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, handler)
