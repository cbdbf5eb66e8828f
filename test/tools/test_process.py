from pathlib import Path
import re
import signal
import sys

# Like a node that compiles: it has started ROS, and never looks for a signal.
BUSY_NODE = """
import time
from rclpy.node import Node
from sparse_tracker_ros.ros.runtime.process import run_node
from sparse_tracker_ros.ros.runtime.shared_memory import use_large_segment

def create_node():
    node = Node('busy')
    print('started', flush=True)
    time.sleep(60)
    return node

use_large_segment()
run_node(create_node)
"""


def test_a_process_that_is_cut_short_leaves_no_shared_memory(peer):
    others = set(Path('/dev/shm').iterdir())
    process = peer.run([sys.executable, '-c', BUSY_NODE])
    assert 'started\n' in iter(process.stdout.readline, '')
    mapped = Path(f'/proc/{process.pid}/maps').read_text()
    large = [segment for segment in map(Path, re.findall(r'/dev/shm/fast\w+', mapped))
             if segment not in others and segment.stat().st_size > 20e6]
    assert large
    process.send_signal(signal.SIGINT)
    assert peer.outcome(process)[0] == 0
    assert [left for segment in large for left in segment.parent.glob(f'{segment.name}*')] == []
