"""Play a clip through the publisher and the tracker, as real ROS 2 processes, and watch."""

import argparse
from collections import deque
from pathlib import Path
import subprocess
import sys

from geometry_msgs.msg import PolygonStamped
import numpy as np
from rclpy.node import Node
from rclpy.time import Time
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from std_msgs.msg import Header

from sparse_tracker_ros.geometry import Box, checked_box, overlap, parse_box
from sparse_tracker_ros.media.encodings import ImageDecoder
from sparse_tracker_ros.media.synthetic import SyntheticClip
from sparse_tracker_ros.media.video import VideoWriter
from sparse_tracker_ros.ros.runtime.children import child, node_command
from sparse_tracker_ros.ros.runtime.isolation import enter_private_domain
from sparse_tracker_ros.ros.runtime.process import errors_in_one_line, ros_node, spin_until
from sparse_tracker_ros.ros.tools.init_client import InitClient, region_of
from sparse_tracker_ros.ros.tools.video_publisher import SYNTHETIC, open_source
from sparse_tracker_ros.tracking import DEFAULT_TRACKER, TRACKERS

OUTPUT = Path('output/demo.mp4')
QUEUE_DEPTH = 100
LAST_BOX_SECONDS = 0.3


class Watcher(Node):
    """Prints each box with its frame's number, and records the debug images."""

    def __init__(self, video: VideoWriter) -> None:
        super().__init__('demo')
        self.frame_count = 0
        self.boxes: dict[int, Box] = {}  # Empty while the target is lost.
        self.sees_debug_image = False
        self._video = video
        self._decoder = ImageDecoder()
        self._first: Image | None = None
        self._numbers: dict[int, int] = {}
        self._unnumbered: deque[PolygonStamped] = deque()
        self.create_subscription(Image, 'image', self._on_image, QUEUE_DEPTH)
        self.create_subscription(
            PolygonStamped, 'sparse_tracker/box_pixels', self._on_box, QUEUE_DEPTH)
        self.create_subscription(
            CompressedImage, 'sparse_tracker/debug_image/compressed', self._on_debug, QUEUE_DEPTH)

    def _on_image(self, image: Image) -> None:
        self._first = self._first or image
        # The publisher repeats its first frame until tracking begins.
        is_held = self.frame_count <= 1 and image.data.tobytes() == self._first.data.tobytes()
        self.frame_count = 1 if is_held else self.frame_count + 1
        self._numbers[_nanoseconds(image.header)] = self.frame_count - 1
        self._print_boxes()

    def _on_box(self, box: PolygonStamped) -> None:
        self._unnumbered.append(box)
        self._print_boxes()

    def _print_boxes(self) -> None:
        """Print the boxes whose images have come; a small box can overtake its large image."""
        newest = next(reversed(self._numbers), 0)
        while self._unnumbered and _nanoseconds(self._unnumbered[0].header) <= newest:
            message = self._unnumbered.popleft()
            number = self._numbers.get(_nanoseconds(message.header))
            if not number or number in self.boxes:  # Frame 0 is where the box was given.
                continue
            box = self.boxes[number] = upright_box(message)
            shown = 'x {:6.1f}  y {:6.1f}  width {:6.1f}  height {:6.1f}'.format(*box)
            print(f'frame {number:4}  {shown if box.width else "lost"}', flush=True)

    def _on_debug(self, picture: CompressedImage) -> None:
        self.sees_debug_image = True
        if self.boxes:
            self._video.write(self._decoder.decode(picture))


def _nanoseconds(header: Header) -> int:
    return Time.from_msg(header.stamp).nanoseconds


def upright_box(message: PolygonStamped) -> Box:
    corners = np.array([(point.x, point.y) for point in message.polygon.points] or [(0.0, 0.0)])
    return Box(*corners.min(axis=0).tolist(), *np.ptp(corners, axis=0).tolist())


def _has_finished(process: subprocess.Popen) -> bool:
    if process.poll():
        raise ChildProcessError(f'{process.args[2]} failed, as it says above')  # type: ignore
    return process.returncode == 0


def play(source: str, box: Box, tracker: str, watcher: Watcher) -> None:
    """Start both nodes, call the init service, and spin until the clip ends."""
    tracker_command = node_command(
        'sparse_tracker_ros.ros.tracker_node', tracker=tracker, debug_rate=0.0)
    camera_command = node_command(
        'sparse_tracker_ros.ros.tools.video_publisher', source=source, hold=True, loop=False)
    client = InitClient(watcher)
    with child(camera_command) as camera, child(tracker_command) as node:
        def has_ended() -> bool:
            return _has_finished(node) or _has_finished(camera)

        spin_until(lambda: has_ended() or watcher.sees_debug_image and watcher.frame_count)
        client.call(CameraInfo(roi=region_of(box)))
        spin_until(has_ended)
        spin_until(lambda: watcher.frame_count - 1 in watcher.boxes, LAST_BOX_SECONDS)


def main() -> None:
    parser = argparse.ArgumentParser(prog='demo', description=__doc__)
    parser.add_argument('--video', default=SYNTHETIC, help='a video or a folder of images')
    parser.add_argument('--box', help='the target in the first frame: x,y,width,height')
    parser.add_argument('--tracker', default=DEFAULT_TRACKER, choices=TRACKERS, type=str.lower)
    arguments = parser.parse_args()
    truth = SyntheticClip() if arguments.video == SYNTHETIC and not arguments.box else None
    if not truth and not arguments.box:
        sys.exit('error: give the target in the first frame too, as BOX=x,y,width,height')

    with errors_in_one_line():
        reader = open_source(arguments.video)
        if Path(arguments.video).resolve() == OUTPUT.resolve():
            raise ValueError(f'the demo writes {OUTPUT}: play a copy of it')
        height, width = next(iter(reader)).image.shape[:2]
        box = truth.box(0) if truth else checked_box(parse_box(arguments.box), width, height)
        enter_private_domain()
        with (VideoWriter(OUTPUT, reader.rate) as video,
              ros_node(lambda: Watcher(video)) as watcher):
            play(arguments.video, box, arguments.tracker, watcher)
        if not watcher.boxes:
            raise ValueError('the clip ended before any box came')

    lost = sum(not box.width for box in watcher.boxes.values())
    print(f'\n{len(watcher.boxes)} of {watcher.frame_count - 1} frames answered at '
          f'{reader.rate:g} Hz, {lost} of them as lost')
    if truth:
        overlaps = [overlap(box, truth.box(number)) for number, box in watcher.boxes.items()]
        print(f'Mean overlap with the truth: {np.mean(overlaps):.2f}')
    print(f'Annotated video: {OUTPUT}')


if __name__ == '__main__':
    main()
