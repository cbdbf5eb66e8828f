from contextlib import ExitStack
from importlib.util import find_spec
import itertools
import subprocess
import time

import pytest

collect_ignore_glob = [] if find_spec('rclpy') else ['test_*.py']
_numbers = itertools.count()


class Peer:
    """A node in this process, in a namespace that it shares only with the tools it starts."""

    def __init__(self, clean_up):
        import rclpy
        from rclpy.executors import SingleThreadedExecutor

        context = rclpy.Context()
        context.init(args=[], initialize_logging=False)
        self.namespace = f'/tools{next(_numbers)}'
        self.node = rclpy.create_node('peer', namespace=self.namespace, context=context)
        self._executor = SingleThreadedExecutor(context=context)
        self._executor.add_node(self.node)
        self._clean_up = clean_up
        for end in (context.shutdown, self.node.destroy_node, self._executor.shutdown):
            clean_up.callback(end)

    def run(self, command, environment=None):
        from sparse_tracker_ros.ros.runtime.children import child

        return self._clean_up.enter_context(child(
            command, environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True))

    def start(self, tool, *arguments, environment=None, **parameters):
        from sparse_tracker_ros.ros.runtime.children import node_command

        command = node_command(
            f'sparse_tracker_ros.ros.tools.{tool}', f'__ns:={self.namespace}', **parameters)
        return self.run([*command, '--', *arguments], environment)

    def listen(self, message_type, topic):
        heard = []
        self.node.create_subscription(message_type, topic, heard.append, 100)
        return heard

    def state_publisher(self, topic='state'):
        from rclpy.qos import DurabilityPolicy, QoSProfile
        from std_msgs.msg import String

        latched = QoSProfile(depth=10, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        publisher = self.node.create_publisher(String, f'sparse_tracker/{topic}', latched)
        return lambda state: publisher.publish(String(data=state))

    def wait_for(self, condition, timeout=30):
        deadline = time.monotonic() + timeout
        while not condition():
            assert time.monotonic() < deadline, 'timed out'
            self._executor.spin_once(0.02)

    def outcome(self, process):
        """Return the exit code and the output, once the process has ended."""
        self.wait_for(lambda: process.poll() is not None)
        output = process.stdout.read()
        assert 'Traceback' not in output
        return process.returncode, output


@pytest.fixture
def peer():
    with ExitStack() as clean_up:
        yield Peer(clean_up)
