"""A JPEG camera and the node on two hosts, with the link cut and restored. Needs root.

The hosts are two new network namespaces, joined to each other and to nothing else. The target
keeps moving during a cut, and the longer cut outlasts the 20 s after which DDS forgets a peer.
"""

from contextlib import ExitStack
import os
import socket
import subprocess
import sys
import time

from rclpy.node import Node

from benchmarks import ros_rig as rig
from sparse_tracker_ros.evaluation.reports.tables import markdown_table
from sparse_tracker_ros.media.synthetic import SyntheticClip
from sparse_tracker_ros.ros.runtime.image_messages import jpeg_message
from sparse_tracker_ros.ros.runtime.isolation import enter_private_domain
from sparse_tracker_ros.ros.runtime.process import ros_node

RATE = 30
CUTS = (2, 25)  # Seconds
RECOVERY_SECONDS = 10
ON_TARGET = 0.5


def ip(*arguments: str) -> None:
    subprocess.run(['ip', *arguments], check=True)


def run_on_two_hosts() -> int:
    """Make the hosts, and run this module again on the camera's."""
    camera, robot = hosts = f'camera{os.getpid()}', f'robot{os.getpid()}'
    with ExitStack() as clean_up:
        for host in hosts:
            ip('netns', 'add', host)
            clean_up.callback(ip, 'netns', 'delete', host)
        ip('-n', camera, 'link', 'add', 'cable', 'type', 'veth', 'peer', 'cable', 'netns', robot)
        for number, host in enumerate(hosts, 1):
            ip('-n', host, 'address', 'add', f'10.0.0.{number}/30', 'dev', 'cable')
            ip('-n', host, 'link', 'set', 'cable', 'up')
            ip('-n', host, 'link', 'set', 'lo', 'up')
        return subprocess.call(
            ['ip', 'netns', 'exec', camera, sys.executable, '-m', __spec__.name, robot])


def measure(robot: str) -> list[list[str]]:
    clip, rows = SyntheticClip(), []
    command = rig.node_command(rig.TRACKER, '__ns:=/a', image_transport='compressed')
    with (ros_node(lambda: Node('bench')) as bench,
          rig.child(['ip', 'netns', 'exec', robot, *command, '--log-level', 'error'])):
        camera = rig.Camera(bench, 'a', is_compressed=True)
        camera.start_tracking(clip, jpeg_message)
        began = time.monotonic()

        def play(seconds: float) -> list[rig.Answer]:
            camera.answers.clear()
            for _ in rig.ticks(RATE, seconds):
                camera.send(clip, int((time.monotonic() - began) * RATE), jpeg_message)
            return list(camera.answers)

        play(1)
        for cut in CUTS:
            ip('link', 'set', 'cable', 'down')
            during = play(cut)
            ip('link', 'set', 'cable', 'up')
            restored = time.time()
            after = play(RECOVERY_SECONDS)
            found = [answer for answer in after if answer.overlap > ON_TARGET]
            rows.append([str(cut), str(len(during)), *(
                f'{some[0].sent + some[0].latency_ms / 1000 - restored:.1f}' if some else 'never'
                for some in (after, found)), f'{len(found)} of {len(after)}'])
    return rows


def main() -> None:
    if len(sys.argv) == 1:
        sys.exit(run_on_two_hosts())
    # Discovery is opened up only on a host that has the cable.
    if 'cable' not in dict(socket.if_nameindex()).values():
        sys.exit('error: run this with no arguments')
    enter_private_domain()
    os.environ.pop('ROS_LOCALHOST_ONLY', None)
    os.environ['ROS_AUTOMATIC_DISCOVERY_RANGE'] = 'SUBNET'
    os.environ['FASTDDS_BUILTIN_TRANSPORTS'] = 'UDPv4'  # The two hosts share their memory.
    print(markdown_table(
        ['Cut for, s', 'Boxes meanwhile', 'First answer after, s', 'On target after, s',
         'Answers on target'], measure(sys.argv[1])))


if __name__ == '__main__':
    main()
