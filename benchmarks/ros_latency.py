"""From image published to box received, beside a node that only answers, by size and encoding.

Each frame goes in turn to two echo nodes, to the tracker node, and to a tracker in this process.
A plain echo node spends most of its time on page faults, as glibc hands each frame's memory back
to the system; the tuned one keeps its heap. Figures are medians in milliseconds. `Over` is the
tracker node's time, less that echo node's and the tracker's own.
"""

from collections.abc import Iterator
from contextlib import ExitStack
import time

import cv2
import numpy as np
from rclpy.node import Node
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from benchmarks import ros_rig as rig
from sparse_tracker_ros import create_tracker
from sparse_tracker_ros.evaluation.reports.tables import markdown_table
from sparse_tracker_ros.media.synthetic import SyntheticClip
from sparse_tracker_ros.ros.runtime.image_messages import jpeg_message, raw_message

SIZES = [(640, 480), (1280, 720), (1920, 1080)]
RATE = 30
FRAMES = 75
KEEP_HEAP = {'MALLOC_TRIM_THRESHOLD_': str(2**30), 'MALLOC_MMAP_THRESHOLD_': str(2**25)}


def rgb_message(image: np.ndarray, header: Header) -> Image:
    message = raw_message(cv2.cvtColor(image, cv2.COLOR_BGR2RGB), header)
    message.encoding = 'rgb8'
    return message


def yuyv_message(image: np.ndarray, header: Header) -> Image:
    height, width = image.shape[:2]
    planes = cv2.cvtColor(image, cv2.COLOR_BGR2YUV_I420).ravel()
    luma, chroma = np.split(planes, [height * width])
    chroma = chroma.reshape(2, height // 2, width // 2).transpose(1, 2, 0).repeat(2, axis=0)
    message = Image(header=header, height=height, width=width, encoding='yuyv', step=2 * width)
    message.data.frombytes(cv2.merge([luma[None], chroma.reshape(1, -1)]).tobytes())
    return message


TRANSPORTS = {
    'raw': {'bgr8': raw_message, 'rgb8': rgb_message, 'YUYV': yuyv_message},
    'compressed': {'JPEG': jpeg_message},
}


def measure(cameras: list[rig.Camera], clip: SyntheticClip, encode: rig.Encoder) -> list[str]:
    *echoes, node = cameras
    tracker = create_tracker()
    tracker.warm_up()
    tracker.init(clip.frame(0), clip.box(0))
    node.start_tracking(clip, encode)
    for echo in echoes:
        echo.wait_for_node()
        echo.answers.clear()
    alone = []
    previous = time.perf_counter()
    for index in rig.ticks(RATE, FRAMES / RATE):
        # Whichever goes first finds the cores asleep and the caches cold.
        first = index % len(cameras)
        for camera in cameras[first:] + cameras[:first]:
            camera.exchange(clip, index, encode)
        image, began = clip.frame(index), time.perf_counter()
        tracker.update(image, began - previous)
        alone.append((time.perf_counter() - began) * 1000)
        previous = began
    *floors, total = (rig.latency_ms(camera.answers) for camera in cameras)
    own = float(np.median(alone))
    return [f'{figure:.2f}' for figure in (
        rig.mean_overlap(node.answers), *floors, own, total,
        *(total - floor - own for floor in floors))]


def rows(bench: Node, transport: str) -> Iterator[list[str]]:
    cameras = []
    with ExitStack() as running:
        for number, (module, environment) in enumerate(
                [(rig.ECHO, None), (rig.ECHO, KEEP_HEAP), (rig.TRACKER, None)]):
            namespace = f'{transport}{number}'
            running.enter_context(rig.node_under_test(
                module, namespace, environment, image_transport=transport))
            cameras.append(rig.Camera(bench, namespace, transport == 'compressed'))
        for size in SIZES:
            clip, encoders = SyntheticClip(size), TRANSPORTS[transport]
            # Not reported: the node's memory grows until its history is full, as it is in use.
            measure(cameras, clip, next(iter(encoders.values())))
            for name, encode in encoders.items():
                yield [name, '{}×{}'.format(*size), *measure(cameras, clip, encode)]


def main() -> None:
    cv2.setNumThreads(1)
    with rig.bench() as bench:
        print(markdown_table(
            ['Encoding', 'Size', 'Overlap', 'Plain echo', 'Tuned echo', 'Tracker alone',
             'Tracker node', 'Over plain', 'Over tuned'],
            [row for transport in TRANSPORTS for row in rows(bench, transport)]))


if __name__ == '__main__':
    main()
