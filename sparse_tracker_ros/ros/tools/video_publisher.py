"""Publish a webcam, a video, a folder of images or the synthetic clip as a camera."""

from collections.abc import Iterable, Iterator
import sys
from typing import Any

import cv2
import numpy as np
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.clock import Clock, ClockType
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header, String

from sparse_tracker_ros.media.synthetic import SyntheticClip
from sparse_tracker_ros.media.video import DEFAULT_RATE, TimedImage, VideoReader
from sparse_tracker_ros.result import State
from sparse_tracker_ros.ros.runtime.image_messages import jpeg_message, raw_message
from sparse_tracker_ros.ros.runtime.process import errors_in_one_line, run_node
from sparse_tracker_ros.ros.runtime.shared_memory import use_large_segment

SYNTHETIC = 'synthetic'
RATES = (0.01, 1000)
QUEUE_DEPTH = 10


class _SyntheticReader:
    """The synthetic clip, read as a `VideoReader` reads a file."""

    rate = DEFAULT_RATE
    is_live = False

    def __init__(self) -> None:
        self._clip = SyntheticClip()

    def __iter__(self) -> Iterator[TimedImage]:
        return (TimedImage(index / self.rate, image)
                for index, (image, _) in enumerate(self._clip))


def open_source(source: str) -> VideoReader | _SyntheticReader:
    return _SyntheticReader() if source == SYNTHETIC else VideoReader(source)


class VideoPublisher(Node):
    """Publishes `image`, and `image/compressed`, each only while it has a subscriber."""

    def __init__(self) -> None:
        super().__init__('video_publisher')
        source = str(self._setting('source', '', 'A webcam, video, image folder or "synthetic".'))
        rate = self._setting('rate', 0, "Frames a second for a recording; 0 for the source's own.")
        self._frame_id = str(self._setting('frame_id', 'camera', "The images' frame."))
        self._loops = self._switch('loop', True, 'Start a recording again at its end.')
        hold = self._switch('hold', False, "Repeat a recording's first frame until it is tracked.")
        if not source:
            raise ValueError('name a webcam, video or image folder: --ros-args -p source:=...')
        if not isinstance(rate, int | float) or not (rate == 0 or RATES[0] <= rate <= RATES[1]):
            raise ValueError(f'rate must be 0 or from {RATES[0]} to {RATES[1]}, not {rate!r}')

        reader = open_source(source)
        if reader.is_live:
            # Reading blocks until the next frame, and a slower pace would queue old frames.
            rate, hold = RATES[1], False
        rate = rate or reader.rate
        self._is_held = hold
        self._images = self._play(reader)

        topic = self.resolve_topic_name('image')
        self._outputs = [
            (self.create_publisher(Image, 'image', QUEUE_DEPTH), raw_message),
            (self.create_publisher(CompressedImage, f'{topic}/compressed', QUEUE_DEPTH),
             jpeg_message),
        ]
        self.create_timer(1 / rate, self._publish, clock=Clock(clock_type=ClockType.STEADY_TIME))
        self.get_logger().info(f'Publishing {source} on {topic}')
        if hold:
            latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
            self.create_subscription(String, 'sparse_tracker/state', self._on_state, latched)
            self.get_logger().info('Holding the first frame until the tracker is given a box')

    def _setting(self, name: str, default: object, description: str) -> Any:
        # Any type, because ROS reads source:=0 and rate:=30 as integers.
        descriptor = ParameterDescriptor(
            description=description, read_only=True, dynamic_typing=True)
        return self.declare_parameter(name, default, descriptor).value

    def _switch(self, name: str, default: bool, description: str) -> bool:
        value = self._setting(name, default, description)
        if not isinstance(value, bool):
            raise ValueError(f'{name} must be true or false, not {value!r}')
        return value

    def _on_state(self, state: String) -> None:
        if state.data == State.TRACKING:
            self._is_held = False

    def _play(self, frames: Iterable[TimedImage]) -> Iterator[np.ndarray]:
        while True:
            for _, image in frames:
                yield image
                while self._is_held:
                    yield image
            if not self._loops:
                return

    def _publish(self) -> None:
        with errors_in_one_line():
            image = next(self._images, None)
        if image is None:
            for publisher, _ in self._outputs:
                publisher.wait_for_all_acked(Duration(seconds=1))
            sys.exit()
        header = Header(stamp=self.get_clock().now().to_msg(), frame_id=self._frame_id)
        for publisher, encode in self._outputs:
            if publisher.get_subscription_count():
                publisher.publish(encode(image, header))


def main() -> None:
    cv2.setNumThreads(1)
    use_large_segment()
    run_node(VideoPublisher)


if __name__ == '__main__':
    main()
