"""Faults that synthetic frames do not show. These skip without the clips."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest

from sparse_tracker_ros import create_tracker
from sparse_tracker_ros.evaluation.contenders import Contender
from sparse_tracker_ros.evaluation.datasets.mot import find_mot_labels
from sparse_tracker_ros.evaluation.datasets.sequences import find_sequences
from sparse_tracker_ros.evaluation.follow.episodes import find_episodes
from sparse_tracker_ros.evaluation.follow.measures import score
from sparse_tracker_ros.evaluation.follow.playing import run_episodes
from sparse_tracker_ros.evaluation.runs import run_tracker
from sparse_tracker_ros.geometry import overlap

SHARED = Path(__file__).resolve().parents[3] / 'shared'
pytestmark = pytest.mark.skipif(not (SHARED / 'people').is_dir(), reason='needs the real clips')


def held_share(name, frames, alter=lambda number, image, box: image):
    """Return the share of a clip's first frames that are tracking, and on the target."""
    clip, = find_sequences(SHARED / 'sequences', [name])
    clip = replace(clip, truth=clip.truth[:frames])
    images = (alter(number, image, clip.truth[0]) for number, image in enumerate(clip.frames()))
    run = run_tracker(create_tracker(), images, clip.truth[0])
    return np.mean(~run.lost & (overlap(run.boxes, clip.truth) > 0.3))


def captioned(number, image, box):
    x, y, width, height = box
    size = np.sqrt(width * height)
    return cv2.putText(image, 'CAM 2 12:30:45', (int(x - size), int(y + 0.6 * height)), 0,
                       size / 70, (255, 255, 255), max(1, int(size / 25)))


def dotted(number, image, box):
    size, (height, width) = np.sqrt(box[2] * box[3]), image.shape[:2]
    places = np.random.default_rng(0).random((int(height * width / (size / 7)**2), 2))
    dots = np.zeros_like(image)
    for x, y in places * (width, height):
        cv2.circle(dots, (int(x), int(y)), max(1, int(size / 40)), (90, 90, 90), -1)
    return cv2.add(image, dots)


def shaded(number, image, box):
    levels = 255 * np.linspace(0, 1, 256)[None, :, None]**1.3 * (0.5, 0.42, 0.35)
    return cv2.LUT(image, levels.astype(np.uint8)) if 40 <= number < 100 else image


@pytest.mark.parametrize('name, pattern', [('Box', captioned), ('CarScale', dotted)])
def test_a_pattern_that_stays_put_does_not_hold_the_box(name, pattern):
    assert held_share(name, 140, pattern) > 0.85


@pytest.mark.parametrize('name', ['David3', 'Crossing'])
def test_a_sudden_change_of_light_keeps_the_target(name):
    assert held_share(name, 120, shaded) > 0.9


def test_a_car_is_held_under_a_bridge():
    assert held_share('Car4', 260) > 0.96


@pytest.mark.parametrize('person', ['MOT16-11.3', 'PETS09-S2L1.8', 'KITTI-17.2'])
def test_no_stranger_is_followed_after_a_crossing_or_an_exit(person):
    episode, = find_episodes(find_mot_labels(SHARED / 'people'), [person])
    run, = run_episodes([episode], [Contender('fused')], [0], 1)['fused'][episode]
    scores = score(episode, run)
    assert scores['held'] > 0.8 and not scores['strayed']


def test_mil_keeps_a_face_that_it_finds_again():
    david, = find_sequences(SHARED / 'sequences', ['David'])
    david = replace(david, truth=david.truth[:260])
    run = run_tracker(create_tracker('mil'), david.frames(), david.truth[0])
    assert (overlap(run.boxes, david.truth)[200:] > 0.5).mean() > 0.9
