import signal

import cv2
import numpy as np
import pytest
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import CompressedImage, Image

from sparse_tracker_ros.media.encodings import ImageDecoder


def test_a_folder_is_held_until_tracked_then_played_once_in_order(peer, tmp_path):
    folder = tmp_path / 'it\'s: [a] "clip" é'
    folder.mkdir()
    for shade in (2, 10, 100):
        cv2.imwrite(str(folder / f'{shade}.png'), np.full((6, 10, 3), (shade, 0, 200), np.uint8))
    raw, jpeg = peer.listen(Image, 'image'), peer.listen(CompressedImage, 'image/compressed')
    set_state = peer.state_publisher()
    set_state('idle')
    process = peer.start('video_publisher', source=str(folder), hold=True, loop=False, rate=50)
    peer.wait_for(lambda: len(raw) > 5 and jpeg)
    assert {image.data[0] for image in raw} == {2}

    set_state('tracking')
    assert peer.outcome(process)[0] == 0
    peer.wait_for(lambda: raw[-1].data[0] == 100 and raw[-1].header == jpeg[-1].header)
    shades = [image.data[0] for image in raw]
    assert shades == [2] * (len(shades) - 2) + [10, 100]
    assert raw[-1].header.frame_id == 'camera'
    for message in (raw[-1], jpeg[-1]):
        assert np.allclose(ImageDecoder().decode(message), (100, 0, 200), atol=2)


@pytest.mark.parametrize('number', [signal.SIGINT, signal.SIGTERM])
def test_it_starts_with_no_home_and_a_repeated_signal_ends_it_cleanly(peer, number):
    images = peer.listen(CompressedImage, 'image/compressed')
    no_home = {'HOME': '/dev/null', 'ROS_HOME': '', 'ROS_LOG_DIR': ''}
    process = peer.start('video_publisher', source='synthetic', environment=no_home)
    peer.wait_for(lambda: images)
    process.send_signal(number)
    process.send_signal(number)
    assert peer.outcome(process)[0] == 0


def test_large_frames_reach_a_best_effort_reader(peer, tmp_path):
    cv2.imwrite(str(tmp_path / 'frame.bmp'), np.zeros((2160, 3840, 3), np.uint8))
    images = []
    peer.node.create_subscription(Image, 'image', images.append, qos_profile_sensor_data)
    peer.start('video_publisher', source=str(tmp_path), rate=10)
    peer.wait_for(lambda: len(images) >= 2)  # None comes through the stock segment.
    assert len(images[0].data) == 2160 * 3840 * 3


def test_bad_settings_end_it_with_the_cause(peer):
    causes = {
        'missing.mp4 does not exist': peer.start('video_publisher', source='missing.mp4'),
        'cannot open webcam 63': peer.start('video_publisher', source=63),
        'rate must be': peer.start('video_publisher', source='synthetic', rate=-1),
    }
    for cause, process in causes.items():
        code, output = peer.outcome(process)
        assert code == 1 and cause in output
