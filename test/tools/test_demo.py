import re
import subprocess
import sys

import pytest

from sparse_tracker_ros.media.video import VideoReader


def demo(folder, *arguments):
    return subprocess.run([sys.executable, '-m', 'sparse_tracker_ros.ros.tools.demo', *arguments],
                          cwd=folder, capture_output=True, text=True, timeout=300)


def test_the_demo_follows_the_synthetic_target_and_saves_a_video(tmp_path):
    run = demo(tmp_path)
    assert run.returncode == 0, run.stderr
    assert 'Traceback' not in run.stderr
    assert len(re.findall(r'^frame +\d+ +x', run.stdout, re.MULTILINE)) > 60
    assert float(re.search(r'Mean overlap with the truth: (\S+)', run.stdout)[1]) > 0.7
    assert VideoReader(tmp_path / 'output' / 'demo.mp4').frame_count > 30


@pytest.mark.parametrize('arguments, cause', [
    (['--video', 'clip.mp4'], 'BOX=x,y,width,height'),
    (['--box', '700,0,50,50'], 'outside the 640x480 image'),
])
def test_a_bad_request_is_one_line(tmp_path, arguments, cause):
    run = demo(tmp_path, *arguments)
    assert run.returncode == 1
    assert run.stderr.count('\n') == 1 and cause in run.stderr
