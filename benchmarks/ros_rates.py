"""Whether the node, on one core, keeps up with a 720p camera, with and without its outputs."""

from contextlib import ExitStack

from geometry_msgs.msg import PolygonStamped, PoseStamped
import numpy as np
from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header

from benchmarks import ros_rig as rig
from sparse_tracker_ros.evaluation.reports.tables import markdown_table
from sparse_tracker_ros.geometry import Box
from sparse_tracker_ros.media.synthetic import SyntheticClip

WIDTH, HEIGHT = 1280, 720
FOCAL_LENGTH = 900.0
TARGET_MM, WALL_MM = 2000, 5000
SECONDS = 10
CASES = [  # Name, rate, with depth and pose, with the debug image
    ('Boxes only', 60, False, False),
    ('Depth and pose', 30, True, False),
    ('Depth, pose and debug image', 30, True, True),
]


class DepthCamera:
    """Sends a calibration and a depth image for each frame, and collects the poses."""

    def __init__(self, bench: Node, namespace: str) -> None:
        self.poses: list[PoseStamped] = []
        self._info = bench.create_publisher(CameraInfo, f'{namespace}/camera_info', 5)
        self._depth = bench.create_publisher(Image, f'{namespace}/depth', 5)
        bench.create_subscription(
            PoseStamped, f'{namespace}/sparse_tracker/pose', self.poses.append, 100)

    def send(self, header: Header, target: Box) -> None:
        lens = [FOCAL_LENGTH, 0.0, WIDTH / 2, 0.0, FOCAL_LENGTH, HEIGHT / 2, 0.0, 0.0, 1.0]
        self._info.publish(CameraInfo(header=header, width=WIDTH, height=HEIGHT, k=lens))
        x, y, width, height = map(round, target)
        depth = np.full((HEIGHT, WIDTH), WALL_MM, np.uint16)
        depth[y:y + height, x:x + width] = TARGET_MM
        message = Image(
            header=header, width=WIDTH, height=HEIGHT, encoding='16UC1', step=2 * WIDTH)
        message.data.frombytes(depth.data.cast('B'))
        self._depth.publish(message)


def measure(bench: Node, namespace: str, rate: int, has_depth: bool, has_debug: bool) -> list[str]:
    clip, camera = SyntheticClip((WIDTH, HEIGHT)), rig.Camera(bench, namespace)
    depth = DepthCamera(bench, namespace) if has_depth else None
    viewed: list[PolygonStamped] = []
    with ExitStack() as running:
        running.enter_context(rig.node_under_test(rig.TRACKER, namespace, debug_rate=0.0))
        if has_debug:
            # A process of its own, as rviz is, so that reading does not hold up this one.
            running.enter_context(rig.child(rig.node_command(
                rig.ECHO, '__ns:=/viewer', f'image:=/{namespace}/sparse_tracker/debug_image')))
            bench.create_subscription(
                PolygonStamped, 'viewer/sparse_tracker/box_pixels', viewed.append, 100)
        camera.start_tracking(clip)
        for _ in rig.ticks(rate, rig.START_SECONDS):
            if viewed or not has_debug:
                break
            camera.send(clip, 0)
        rig.wait(0.3)
        viewed.clear()
        camera.answers.clear()
        for index in rig.ticks(rate, SECONDS):
            header = camera.send(clip, index)
            if depth:
                depth.send(header, clip.box(index))
        rig.wait(0.3)
    answers = camera.answers
    return [
        f'{(rate * SECONDS - 1) / (answers[-1].sent - answers[0].sent):.1f}',
        f'{len(answers)} of {rate * SECONDS}', str(len(depth.poses)) if depth else '',
        str(len(viewed)) if has_debug else '', f'{rig.mean_overlap(answers):.2f}',
        f'{rig.latency_ms(answers):.1f}', f'{rig.latency_ms(answers, 99):.1f}']


def main() -> None:
    with rig.bench() as bench:
        print(markdown_table(
            ['In use', 'Camera, Hz', 'Boxes', 'Poses', 'Debug images', 'Overlap',
             'Median latency, ms', '99th percentile, ms'],
            [[name, *measure(bench, f'case{number}', *case)]
             for number, (name, *case) in enumerate(CASES)]))


if __name__ == '__main__':
    main()
