"""What the ROS benchmarks share: a camera, in this process, that times each answer."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
import os
import subprocess
import time
from typing import Any, NamedTuple

from geometry_msgs.msg import PolygonStamped
import numpy as np
from rclpy.node import Node
from rclpy.time import Time
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from std_msgs.msg import Header

from sparse_tracker_ros.geometry import Box, overlap
from sparse_tracker_ros.media.synthetic import SyntheticClip
from sparse_tracker_ros.ros.runtime.children import child, node_command
from sparse_tracker_ros.ros.runtime.image_messages import raw_message
from sparse_tracker_ros.ros.runtime.isolation import enter_private_domain
from sparse_tracker_ros.ros.runtime.process import ros_node, spin_until
from sparse_tracker_ros.ros.runtime.shared_memory import use_large_segment
from sparse_tracker_ros.ros.tools.demo import upright_box
from sparse_tracker_ros.ros.tools.init_client import InitClient, region_of

TRACKER = 'sparse_tracker_ros.ros.tracker_node'
ECHO = 'benchmarks.ros_echo'
START_SECONDS = 120
CORES = sorted(os.sched_getaffinity(0))

Encoder = Callable[[np.ndarray, Header], Any]


class Answer(NamedTuple):
    sent: float
    latency_ms: float
    overlap: float


@contextmanager
def bench() -> Iterator[Node]:
    """Yield this process's node, on the first core, publishing over shared memory."""
    enter_private_domain()
    inherited = dict(os.environ)
    use_large_segment()
    os.sched_setaffinity(0, CORES[:1])
    with ros_node(lambda: Node('bench')) as node:
        for name in os.environ.keys() - inherited.keys():  # Children get their own defaults.
            del os.environ[name]
        yield node


def node_under_test(module: str, namespace: str, environment: dict[str, str] | None = None,
                    **parameters: object) -> AbstractContextManager[subprocess.Popen]:
    """Run a node for a block, with all its threads on the last core."""
    command = node_command(module, f'__ns:=/{namespace}', **parameters)
    return child(['taskset', '--cpu-list', str(CORES[-1]), *command, '--log-level', 'error'],
                 environment, stdout=subprocess.DEVNULL)


class Camera:
    """Sends the images of one namespace, and collects the boxes that come back."""

    def __init__(self, node: Node, namespace: str, is_compressed: bool = False) -> None:
        self.answers: list[Answer] = []
        self._node = node
        self._truth: dict[int, Box] = {}
        self._client = InitClient(node, f'{namespace}/sparse_tracker')
        kind, topic = (CompressedImage, 'image/compressed') if is_compressed else (Image, 'image')
        self._images = node.create_publisher(kind, f'{namespace}/{topic}', 5)
        node.create_subscription(
            PolygonStamped, f'{namespace}/sparse_tracker/box_pixels', self._on_box, 100)

    def send(self, clip: SyntheticClip, index: int, encode: Encoder = raw_message) -> Header:
        """Publish a frame, stamped after it has been encoded."""
        message = encode(clip.frame(index), Header(frame_id='camera'))
        truth, now = clip.box(index), self._node.get_clock().now()
        message.header.stamp = now.to_msg()
        self._truth[now.nanoseconds] = truth
        self._images.publish(message)
        return message.header

    def exchange(self, clip: SyntheticClip, index: int, encode: Encoder = raw_message,
                 timeout: float = 0.5) -> bool:
        """Publish a frame and wait for its answer."""
        count = len(self.answers)
        self.send(clip, index, encode)
        return spin_until(lambda: len(self.answers) > count, timeout)

    def wait_for_node(self) -> None:
        if not spin_until(self._images.get_subscription_count, START_SECONDS):
            raise TimeoutError(f'no node reads {self._images.topic_name}')

    def start_tracking(self, clip: SyntheticClip, encode: Encoder = raw_message) -> None:
        """Give the tracker the clip's target, and see that its boxes arrive."""
        self.wait_for_node()
        for _ in range(10):
            self.exchange(clip, 0, encode, timeout=0.05)
        self._client.call(CameraInfo(roi=region_of(clip.box(0))))
        if not any(self.exchange(clip, 0, encode) for _ in range(20)):
            raise TimeoutError('the tracker sends no boxes')
        wait(0.1)
        self.answers.clear()

    def _on_box(self, message: PolygonStamped) -> None:
        now, sent = self._node.get_clock().now(), Time.from_msg(message.header.stamp).nanoseconds
        if truth := self._truth.pop(sent, None):
            self.answers.append(Answer(sent / 1e9, (now.nanoseconds - sent) / 1e6,
                                       float(overlap(upright_box(message), truth))))


def wait(seconds: float) -> None:
    spin_until(lambda: False, seconds)


def ticks(rate: float, seconds: float) -> Iterator[int]:
    """Count at a steady rate, and spin in between. A late tick does not hurry the next ones."""
    due = time.monotonic()
    for tick in range(round(rate * seconds)):
        yield tick
        due = max(due + 1 / rate, time.monotonic() + 0.25 / rate)
        wait(due - time.monotonic())


def latency_ms(answers: list[Answer], percentile: float = 50) -> float:
    return float(np.percentile([answer.latency_ms for answer in answers], percentile))


def mean_overlap(answers: list[Answer]) -> float:
    return float(np.mean([answer.overlap for answer in answers]))
