from dataclasses import replace

import cv2
import numpy as np
from otb_folders import write_images
import pytest

from sparse_tracker_ros.evaluation.datasets.sequences import Sequence
from sparse_tracker_ros.evaluation.datasets.visibility import obscured_frames, plainly_visible
from sparse_tracker_ros.evaluation.long_term.episodes import (
    APPEARANCES,
    LEAD_FRAMES,
    make_episodes,
)
from sparse_tracker_ros.evaluation.long_term.hiding import SCENARIOS
from sparse_tracker_ros.evaluation.long_term.measures import score_episodes, score_groups
from sparse_tracker_ros.evaluation.runs import Run
from sparse_tracker_ros.geometry import overlap


@pytest.fixture(scope='module')
def sequence(tmp_path_factory):
    """A magenta box, a colour that nothing else has, sways over a green field."""
    truth = np.array([[70 + round(40 * np.sin(index / 15)), 50, 20, 24] for index in range(160)])
    field = np.full((120, 160, 3), (40, 120, 40), np.uint8)
    images = [cv2.rectangle(field.copy(), box, (255, 0, 255), -1) for box in truth.tolist()]
    folder = write_images(tmp_path_factory.mktemp('clips') / 'Sway', images)
    return Sequence('Sway', truth.astype(float), folder / 'groundtruth.txt', (160, 120))


@pytest.fixture(scope='module')
def episodes(sequence):
    return {episode.scenario: episode for episode in make_episodes(sequence, [sequence])}


def magenta(image):
    return cv2.boundingRect(cv2.inRange(image, (120, 0, 120), (255, 75, 255)))


@pytest.mark.parametrize('scenario', SCENARIOS)
def test_the_labels_agree_with_the_pixels(episodes, scenario):
    episode = episodes[scenario]
    frames = list(episode.frames())
    seen = np.array([magenta(image) for image in frames])
    assert len(frames) == len(episode)
    assert (episode.absent.sum(), episode.visible.sum()) == (40, 55)
    assert not seen[episode.absent].any()
    assert overlap(seen, episode.truth)[episode.visible].min() > 0.8
    assert overlap(seen[episode.return_frame], seen[LEAD_FRAMES - 1]) < 0.1
    assert abs(np.log(seen[-1, 3] / 24)) > 0.15
    assert np.array_equal(frames, list(episode.frames()))


def test_a_look_alike_scene_changes_only_at_the_target(episodes):
    episode = episodes['look-alike']
    hidden = np.array(list(episode.frames()))[episode.absent]
    assert np.abs(hidden.astype(int) - (40, 120, 40)).max() < 10


def test_some_targets_return_changed(episodes):
    assert sorted(episode.appearance for episode in episodes.values()) == sorted(APPEARANCES)
    later, relit = (next(episode for episode in episodes.values() if episode.appearance == name)
                    for name in ('later', 'relit'))
    assert later.resume - later.start >= 90
    *_, changed = relit.frames()
    *_, unchanged = replace(relit, appearance='same').frames()
    assert cv2.absdiff(changed, unchanged).mean() > 10


def test_episodes_depend_on_the_seed_alone(sequence):
    first, again, other = ([episode.view for episode in make_episodes(sequence, [], seed)]
                           for seed in (0, 0, 1))
    assert first == again != other


def test_a_short_clip_gives_no_episodes(sequence):
    assert make_episodes(replace(sequence, truth=sequence.truth[:67]), []) == []
    assert len(make_episodes(replace(sequence, truth=sequence.truth[:68]), [])) == 5


def test_the_measures_count_the_frames_they_should(episodes):
    episode = episodes['cut']
    boxes, lost = np.nan_to_num(episode.truth), np.zeros(95, bool)
    lost[5] = lost[22:77] = True  # One false alarm, two frames late, and two frames late back.
    boxes[80] += (500, 0, 0, 0)
    boxes[81, 2] *= 0.4
    run = Run(boxes, 1.0 - lost, lost, np.zeros(95))
    assert score_episodes([(episode, run)]) == pytest.approx({
        'absent_lost': 38 / 40, 'frames_until_lost': 2, 'lost_within_3': 1,
        'back_on_target': 16 / 20, 'back_loosely': 17 / 20, 'back_wrong': 1 / 20,
        'visible_lost': 3 / 39, 'visible_lost_before': 1 / 19})
    never = score_groups([(episode, replace(run, lost=np.zeros(95, bool)))])['cut']
    assert (never['absent_lost'], never['frames_until_lost'], never['lost_within_3']) == (0, 40, 0)


def test_obscured_absent_and_overhanging_frames_are_not_plainly_visible():
    truth = np.tile([10.0, 10, 20, 20], (70, 1))
    truth[1], truth[2, 0] = np.nan, 90
    hidden = np.flatnonzero(~plainly_visible(truth, (100, 100), obscured_frames('Jogging.2', 307)))
    assert hidden.tolist() == [1, 2, *range(43, 63)]
    assert obscured_frames('Jogging.2', 70) == ()
