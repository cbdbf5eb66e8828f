import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from sensor_msgs.msg import CompressedImage
from sensor_msgs.srv import SetCameraInfo
from std_msgs.msg import Header

from sparse_tracker_ros.geometry import Box
from sparse_tracker_ros.ros.runtime.image_messages import jpeg_message
from sparse_tracker_ros.ros.tools.box_window import TITLE, has_windows
from sparse_tracker_ros.ros.tools.init_client import region_of


@pytest.fixture
def requests(peer):
    """Serve `init`, refusing any box narrower than 20 pixels, and collect what is asked."""
    asked = []

    def answer(request, response):
        asked.append(request.camera_info)
        response.success = request.camera_info.roi.width >= 20
        response.status_message = 'following' if response.success else 'too narrow'
        return response

    peer.node.create_service(SetCameraInfo, 'sparse_tracker/init', answer)
    return asked


@pytest.fixture
def desktop(peer):
    """Return the environment of a virtual screen and an OpenCV that can use it."""
    borrowed = os.getenv('WINDOW_OPENCV')
    if not (shutil.which('Xvfb') and shutil.which('xdotool') and (borrowed or has_windows())):
        pytest.skip('needs Xvfb, xdotool and an OpenCV with windows')
    screen = peer.run(
        ['Xvfb', '-displayfd', '1', '-nolisten', 'tcp', '-screen', '0', '1400x900x24'])
    number = next(line.strip() for line in screen.stdout if line.strip().isdecimal())
    return {'DISPLAY': f':{number}', 'QT_QPA_PLATFORM': 'xcb',
            'PYTHONPATH': os.pathsep.join(filter(None, [borrowed, *sys.path]))}


def fields(roi):
    return roi.x_offset, roi.y_offset, roi.width, roi.height


def test_a_typed_box_is_clipped_and_the_answer_decides_the_exit_code(peer, requests):
    accepted = peer.start('select_box', '--box', '-10,20,50.4,60')
    assert peer.outcome(accepted) == (0, 'following\n')
    assert fields(requests[0].roi) == (0, 20, 40, 60)
    assert requests[0].header == Header()
    assert peer.outcome(peer.start('select_box', '--box', '1 2 3 4')) == (1, 'error: too narrow\n')


@pytest.mark.parametrize('box', [(0, 0, -5, 5), (-9, 0, 5, 5), (0, 0, np.nan, 5), (1e30, 0, 5, 5)])
def test_a_box_that_no_image_holds_is_refused(box):
    with pytest.raises(ValueError, match='box'):
        region_of(Box(*box))


def test_without_a_window_it_says_what_to_do(peer):
    process = peer.start('select_box', environment={'DISPLAY': '', 'WAYLAND_DISPLAY': ''})
    code, output = peer.outcome(process)
    assert code == 1 and '--box' in output
    assert ('no display' if has_windows() else 'with opencv-python') in output


def test_a_drag_is_sent_in_image_pixels_with_the_stamp_at_release(peer, requests, desktop):
    def xdotool(*arguments):
        return subprocess.run(['xdotool', *map(str, arguments)], env={**os.environ, **desktop},
                              capture_output=True, text=True).stdout

    def pointer(x, y, button):
        xdotool('mousemove', '--window', window, x, y, button, 1)

    def stream(frames):
        goal = len(sent) + frames
        peer.wait_for(lambda: len(sent) >= goal)

    def publish():
        sent.append(Header(stamp=peer.node.get_clock().now().to_msg()))
        pictures.publish(jpeg_message(np.zeros((720, 2560, 3), np.uint8), sent[-1]))

    sent = []
    pictures = peer.node.create_publisher(
        CompressedImage, 'sparse_tracker/debug_image/compressed', 1)
    peer.node.create_timer(0.05, publish)
    process = peer.start('select_box', environment=desktop)
    search = ('search', '--onlyvisible', '--name', TITLE[:10])
    peer.wait_for(lambda: 'Geometry: 1280x' in xdotool(*search, 'getwindowgeometry'))
    window = xdotool(*search).split()[0]
    stream(5)

    # The window is half the image's size. A click, then a refused drag, then one off the edge.
    pointer(600, 50, 'click')
    stream(3)
    pointer(100, 100, 'mousedown')
    pointer(105, 200, 'mouseup')
    peer.wait_for(lambda: requests)
    pointer(1200, 200, 'mousedown')
    before_release = len(sent)
    stream(15)
    pointer(1350, 100, 'mouseup')

    code, output = peer.outcome(process)
    assert code == 0 and 'is empty' in output and 'too narrow' in output
    refused, accepted = requests
    assert fields(accepted.roi) == pytest.approx((2400, 200, 160, 200), abs=4)
    assert accepted.roi.x_offset + accepted.roi.width == 2560
    assert (accepted.width, accepted.height) == (2560, 720)
    assert accepted.header in sent[before_release:]
