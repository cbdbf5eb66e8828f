"""A dead camera is a stall, and a still scene is not."""

from functools import cache

import cv2
from encoded_images import compressed, encoded
import numpy as np
import pytest
from scripted_stream import HEIGHT, WIDTH, Stream, depth_at

from sparse_tracker_ros.media.synthetic import SyntheticClip, photograph

CLIP = SyntheticClip((320, 240), (64, 64))
FORMS = {'bgr8': lambda image: encoded(image, 'bgr8'),
         'yuyv': lambda image: encoded(image, 'yuyv'),
         'mono16': lambda image: encoded(image, 'mono16'),
         'jpeg': lambda image: compressed(image, 'jpeg')}
recorded = cache(CLIP.frame)


def filmed(index, seed=None):
    noise = np.random.default_rng(index if seed is None else seed).normal(0, 1.5, (240, 320, 3))
    return np.clip(recorded(index) + noise, 0, 255).round().astype(np.uint8)


def rendered(index):
    """Return a simulator's view, as its camera turns and advances by fractions of a pixel."""
    motion = cv2.getRotationMatrix2D((100, 100), 0.2 * index, 1.1 + 0.01 * index)
    return cv2.warpAffine(photograph('china.jpg'), motion, (320, 240))


def play_and_repeat(pictures, form='bgr8'):
    messages = list(map(FORMS[form], pictures))
    stream = Stream(target_height=1.2).start(messages[0])
    for message in messages[1:] + messages[-1:] * 64:
        stream.show(message)
    return stream


@pytest.mark.parametrize('form', FORMS)
@pytest.mark.parametrize('speed', [0, 1, 5])
def test_a_dead_camera_is_a_stall_until_it_lives_again(form, speed):
    stream = play_and_repeat([filmed(speed * index, index) for index in range(10)], form)
    assert stream.states == ['idle', 'tracking', 'lost']
    assert len(stream.results) == 9 + 16  # The repeats within image_timeout
    assert 'the camera is frozen' in stream.warnings
    stream.show(FORMS[form](filmed(11)))
    assert stream.states[-1] == 'tracking'


@pytest.mark.parametrize('form', ['bgr8', 'yuyv', 'jpeg'])
@pytest.mark.parametrize('pictures', [
    lambda: [filmed(0)],
    lambda: map(recorded, range(10)),
    lambda: map(rendered, range(10)),
    lambda: map(recorded, [*range(9), 100]),
    lambda: [picture for index in range(6) for picture in [filmed(20 * index)] * 20],
], ids=['still picture', 'clip', 'simulator', 'simulator resets', 'slides'])
def test_a_still_scene_is_no_stall(pictures, form):
    assert play_and_repeat(pictures(), form).states == ['idle', 'tracking']


def test_a_recording_may_be_held_played_looped_and_started_again():
    clip = [encoded(filmed(index), 'bgr8') for index in range(8)]
    stream = Stream().start(clip[0])
    for _ in range(2):
        stream.now += 1
        for message in clip[:1] * 40 + clip * 3:
            stream.show(message)
    assert stream.states == ['idle', 'tracking']


def test_a_still_picture_may_follow_a_dead_camera():
    stream, still = play_and_repeat(map(filmed, range(10))), encoded(filmed(50), 'bgr8')
    stream.wait(1)
    for _ in range(40):
        stream.show(still)
    assert stream.states == ['idle', 'tracking', 'lost', 'tracking']


@pytest.mark.parametrize('noise, poses', [(0.005, 10 + 16), (0.0, 10 + 40)])
def test_depth_that_freezes_beside_a_live_image_gives_no_pose(noise, poses):
    stream, rng = Stream().start(), np.random.default_rng(0)
    depths = [depth_at(2 + index / 100, noise=rng.normal(0, noise, (HEIGHT, WIDTH)))
              for index in range(10)]
    for depth in depths + depths[-1:] * 40:
        stream.show(depth=depth)
    assert len(stream.fixes) == poses
    assert ('the depth on depth is frozen' in stream.warnings) == bool(noise)
