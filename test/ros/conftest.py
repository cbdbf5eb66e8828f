"""Fixtures for tests that talk to the tracker node as a separate process."""

from importlib.util import find_spec
from pathlib import Path

import pytest

SHIPPED_FILE = Path(__file__).parents[2] / 'config' / 'tracker.yaml'

if find_spec('rclpy') is None:
    collect_ignore_glob = ['test_*.py']


@pytest.fixture(scope='session')
def ros_context():
    import rclpy

    context = rclpy.Context()
    rclpy.init(args=[], context=context, signal_handler_options=rclpy.SignalHandlerOptions.NO)
    yield context
    context.shutdown()


@pytest.fixture(scope='session')
def shared_node(ros_context):
    """One process for most tests, since starting it takes longer than they do."""
    from node_harness import PATIENT, NodeProcess, Rig

    process = NodeProcess('-r', '__ns:=/shared', '-r', 'image:=camera/image_raw',
                          '--params-file', str(SHIPPED_FILE), '-p', f'image_timeout:={PATIENT}')
    with process, Rig(ros_context, process, '/shared') as rig:
        yield rig
        rig.assert_exits_cleanly_on('SIGINT')


@pytest.fixture
def rig(shared_node):
    """The shared node, freshly activated, with no camera yet."""
    yield shared_node
    shared_node.restore()
