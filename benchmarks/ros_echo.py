"""The floor for any Python node: answer each image with a fixed box, without looking at it."""

from geometry_msgs.msg import Point32, PolygonStamped
from rclpy.node import Node
from sensor_msgs.msg import CompressedImage, Image

from sparse_tracker_ros.ros.runtime.process import run_node


class Echo(Node):
    def __init__(self) -> None:
        super().__init__('sparse_tracker')
        self._boxes = self.create_publisher(PolygonStamped, '~/box_pixels', 10)
        if self.declare_parameter('image_transport', 'raw').value == 'raw':
            self.create_subscription(Image, 'image', self._answer, 1)
        else:
            self.create_subscription(CompressedImage, 'image/compressed', self._answer, 1)

    def _answer(self, image: Image | CompressedImage) -> None:
        box = PolygonStamped(header=image.header)
        box.polygon.points = [Point32() for _ in range(4)]
        self._boxes.publish(box)


if __name__ == '__main__':
    run_node(Echo)
