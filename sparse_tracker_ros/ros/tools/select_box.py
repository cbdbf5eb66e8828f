"""Give a running tracker its target, by dragging a box on its live image or with --box."""

import argparse
import os
import re
import sys

from rclpy.node import Node
from rclpy.utilities import remove_ros_args
from sensor_msgs.msg import CameraInfo, CompressedImage

from sparse_tracker_ros.geometry import checked_box, parse_box
from sparse_tracker_ros.media.encodings import ImageDecoder
from sparse_tracker_ros.ros.runtime.process import errors_in_one_line, ros_node, spin_until
from sparse_tracker_ros.ros.tools.box_window import BoxWindow, require_windows
from sparse_tracker_ros.ros.tools.init_client import PATIENCE_SECONDS, InitClient, region_of


def drag_until_accepted(node: Node, client: InitClient, tracker: str) -> str:
    """Show the stream until the tracker accepts a box, and return its answer."""
    require_windows()
    arrived: list[CompressedImage] = []
    # The debug image has each frame's own stamp, suits Wi-Fi, and needs no word on the camera.
    stream = node.create_subscription(
        CompressedImage, f'{tracker}/debug_image/compressed', arrived.append, 1)
    while not spin_until(lambda: arrived, PATIENCE_SECONDS):
        node.get_logger().info(f'Waiting for images on {stream.topic_name}; '
                               'is the tracker running, and receiving images?')

    window, decoder = BoxWindow(), ImageDecoder()
    while not window.is_closed:
        if spin_until(lambda: arrived, timeout=0.005):
            on_screen = arrived[-1]
            image = decoder.decode(on_screen)
            arrived.clear()
        box = window.show(image)
        if box is not None:
            height, width = image.shape[:2]
            try:
                region = region_of(checked_box(box, width, height))
                return client.call(
                    CameraInfo(header=on_screen.header, width=width, height=height, roi=region))
            except ValueError as refusal:
                print(f'Drag again: {refusal}', flush=True)
    return 'No box was chosen.'


def main() -> None:
    parser = argparse.ArgumentParser(prog='select_box', description=__doc__)
    parser.add_argument('--box', metavar='X,Y,WIDTH,HEIGHT',
                        help='in pixels of the newest frame; no window opens')
    parser.add_argument('--node', default='sparse_tracker',
                        help='the tracker node, such as /left/sparse_tracker')
    # Otherwise argparse takes a box that starts left of the image for an option.
    parser._negative_number_matcher = re.compile(r'-[\d.]')

    with ros_node(lambda: Node(f'select_box_{os.getpid()}')) as node, errors_in_one_line():
        arguments = parser.parse_args(remove_ros_args(sys.argv)[1:])
        tracker = arguments.node.rstrip('/')
        client = InitClient(node, tracker)
        if arguments.box is None:
            print(drag_until_accepted(node, client, tracker))
        else:
            print(client.call(CameraInfo(roi=region_of(parse_box(arguments.box)))))


if __name__ == '__main__':
    main()
