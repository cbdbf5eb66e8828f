from pathlib import Path

import cv2
import numpy as np
from otb_folders import write_mot
import pytest

from sparse_tracker_ros.evaluation.datasets.mot import find_mot_labels, load_mot_clip
from sparse_tracker_ros.evaluation.follow import playing
from sparse_tracker_ros.evaluation.follow.episodes import find_episodes, make_episode
from sparse_tracker_ros.evaluation.follow.measures import score
from sparse_tracker_ros.evaluation.follow.variants import VARIANTS, vary
from sparse_tracker_ros.evaluation.runs import Run
from sparse_tracker_ros.geometry import overlap
from sparse_tracker_ros.media.video import VideoReader

PEOPLE = Path(__file__).resolve().parents[3] / 'shared' / 'people'
FRAMES = range(1, 61)
# 1, who is magenta, walks in from the left, past 2, and out on the right. 3 is too small.
ROWS = [*((frame, 1, 5 * frame - 14, 21, 20, 70, 1, 1, 1) for frame in range(1, 39)),
        *((frame, 2, 6, 11, 20, 70, 1, 1, 0.9) for frame in range(1, 31)),
        *((frame, 3, 101, 96, 8, 20, 1, 1, 1) for frame in FRAMES)]


def write_hall(folder, rows=ROWS):
    images = [np.full((120, 190, 3), 60, np.uint8) for _ in FRAMES]
    for frame, _, x, y, width, height, *_ in ROWS[:38]:
        cv2.rectangle(images[frame - 1], (x - 1, y - 1, width, height), (255, 0, 255), -1)
    return write_mot(folder / 'Hall', images, rows)


def episodes_in(folder, *names):
    return find_episodes(find_mot_labels(folder), names)


def spans(episodes):
    return {each.name: (each.frames[0] + 1, each.frames[-1] + 1, each.gone + 1)
            for each in episodes}


@pytest.fixture(scope='module')
def hall(tmp_path_factory):
    return write_hall(tmp_path_factory.mktemp('people'))


def test_episodes_start_in_the_clear_and_run_on_only_after_a_person_walks_out(hall):
    assert spans(episodes_in(hall.parent)) == {'Hall.1': (8, 58, 41), 'Hall.2': (8, 30, 33)}
    assert list(spans(episodes_in(hall, 'hall.2'))) == ['Hall.2']
    with pytest.raises(ValueError, match='no target named hall.3; choose from Hall.1, Hall.2'):
        episodes_in(hall, 'Hall.3')


@pytest.mark.skipif(not PEOPLE.is_dir(), reason='needs the clips of people')
def test_made_episodes_are_the_listed_ones_to_within_a_frame():
    for listed in episodes_in(PEOPLE):
        made = make_episode(listed.clip, listed.person)
        assert abs(made.frames.start - listed.frames.start) <= 1
        assert (made.frames.stop, made.gone) == (listed.frames.stop, listed.gone)


@pytest.mark.parametrize('text', [
    'id,first,last,gone\n1,9,50,41\n1,20,50,41\n', '1 20 50 41\n1 9 50 41',
    '\ufeffEpisodes\r\n\r\nGone;ID;First;Last;Note\r\n41;1;9;50;\r\n41;1;20,0;50;again\r\n',
])
def test_listed_episodes_replace_the_made_ones(tmp_path, text):
    (write_hall(tmp_path) / 'Follow.csv').write_bytes(text.encode())
    assert spans(episodes_in(tmp_path)) == {'Hall.1@9': (9, 50, 41), 'Hall.1@20': (20, 50, 41)}


@pytest.mark.parametrize('name, text, cause', [
    ('follow.csv', '1,9,61,41', 'line 1: .* at most 60'),
    ('follow.csv', '2,31,50,41', 'no box for id 2 in frame 31'),
    ('follow.csv', '1,9.5,50,41', "first is '9.5'"),
    ('follow.csv', '1,9,50,41\n1,9,40,41', 'line 2: an earlier row'),
    ('follow.csv', 'id,first,last,gone', 'lists no episodes'),
    ('gt/gt.txt', '0,1,5,5,9,9', "frame is '0', which is not a whole number from 1"),
    ('gt/gt.txt', '1,-1,5,5,9,9,0.9', "id is '-1'"),
    ('gt/gt.txt', '61,1,5,5,9,9', 'labels frame 61, but its clip has 60 frames'),
    ('gt/gt.txt', '1,1,5,5,9,9\n1,1,6,6,9,9', 'two rows for id 1 in frame 1'),
    ('gt/gt.txt', '1,1,5,5,9,9,1,1,1\n2,1,5,9,9,1,1,1', 'line 2: expected 9 values'),
    ('gt/gt.txt', '1,1,5,5,9,9,1,1,80', 'visibility is 80'),
    ('gt/gt.txt', '1,1,5,5,9,9', 'nobody in Hall is 60 pixels tall'),
    ('seqinfo.ini', 'frameRate=0', 'frameRate must be a number'),
])
def test_unclear_labels_are_refused_with_their_cause(tmp_path, name, text, cause):
    (write_hall(tmp_path) / name).write_text(text)
    with pytest.raises(ValueError, match=cause):
        episodes_in(tmp_path)


@pytest.mark.parametrize('ending', [(), (1, -1, -1, -1), (1, 4.4, 5.5, 0), (1, 1, 1), (1, -1, -1)])
def test_visibility_is_computed_where_the_labels_have_none(tmp_path, ending):
    rows = [(1, 1, 11, 11, 20, 40), (1, 2, 26, 11, 20, 60), (1, 3, -9, 81, 20, 30)]
    clip = load_mot_clip(write_hall(tmp_path, [row + ending for row in rows]) / 'gt' / 'gt.txt')
    assert clip.labels['visibility'].tolist() == [0.75, 1, 0.5]
    assert clip.labels['box'][0].tolist() == [10, 10, 20, 40]


def test_the_measures_count_the_frames_they_should(hall):
    (episode,) = episodes_in(hall, 'Hall.1')
    # After the first frame come 30 with labels, 3 that are left out, and 17 after the exit.
    boxes, lost = np.nan_to_num(episode.truth, nan=50), np.arange(51) > 35
    lost[3:6] = True
    boxes[10:12] += (30, 0, 0, 0)
    boxes[12] += (14, 0, 0, 0)
    run = Run(boxes, 1.0 - lost, lost, np.zeros(51))
    assert score(episode, run) == pytest.approx({'held': 24 / 30, 'wrong': 4 / 47, 'strayed': 0})
    lost[36] = False
    assert score(episode, run)['strayed'] == 1


def test_every_variant_agrees_with_its_pixels_from_one_decoding_each_way(hall, monkeypatch):
    episodes = vary(episodes_in(hall, 'Hall.1'), VARIANTS)
    decodings, decode = [], VideoReader.__iter__
    monkeypatch.setattr(VideoReader, '__iter__', lambda self: decodings.append(1) or decode(self))
    seen = {episode: [] for episode in episodes}
    for episode, index, image in playing.play(episodes):
        assert index == len(seen[episode])
        seen[episode].append(cv2.boundingRect(cv2.inRange(image, (150, 0, 150), (255, 40, 255))))
    assert len(decodings) == 2
    for episode in episodes:
        whole = (episode.truth[:, 0] >= 0) & (episode.truth[:, 0] <= 170)
        assert overlap(seen[episode], episode.truth)[whole].min() > 0.85
    plain, later, mirrored, backwards, half, loose = episodes
    assert later.frames == range(22, 58)
    assert mirrored.first_box.tolist() == [145, 20, 20, 70]
    assert backwards.clip.frame_number(backwards.frames[0]) == 36
    assert (plain.dt, half.dt, len(half)) == (0.1, 0.2, 26)
    assert 0.44 < overlap(loose.first_box, plain.first_box) < 0.83
