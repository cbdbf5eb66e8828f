"""What may change a method's boxes, and what may not."""

import threading

import numpy as np
import pytest

from sparse_tracker_ros import create_tracker
from sparse_tracker_ros.appearance.model import AppearanceModel
from sparse_tracker_ros.appearance.warps import warp_of
from sparse_tracker_ros.media.synthetic import SyntheticClip
from sparse_tracker_ros.methods.threads import Workers
from sparse_tracker_ros.options import RunOptions
from sparse_tracker_ros.tracking import TRACKERS
from sparse_tracker_ros.tracking.camera import Camera
from sparse_tracker_ros.tracking.motion import MotionModel
from sparse_tracker_ros.tracking.track import Track

CLIP = SyntheticClip((320, 240), (48, 48))
IMAGES = [CLIP.frame(index) * np.uint8(not 12 < index < 17) for index in range(28)]


def results_after_observing(name, times):
    method, camera, warp = TRACKERS[name], Camera(), warp_of(CLIP.box(0))
    tuning, frame = method.TUNING, camera.frame(IMAGES[0], 0.0)
    track = Track(method(frame, warp, method.Options(), tuning, RunOptions()),
                  AppearanceModel(frame, warp, tuning), MotionModel(warp, tuning), tuning, True)
    results = []
    for image in IMAGES[1:]:
        frame = camera.frame(image, 1 / 30)
        track.predict(frame)
        answers = [track.observe(frame) for _ in range(times)]
        assert len({tuple((*each.warp, each.odds) for each in answer) for answer in answers}) == 1
        results.append(track.commit(frame, answers[0]))
    return results


@pytest.mark.parametrize('name', TRACKERS)
def test_observing_changes_nothing_in_sight_or_lost(name):
    once = results_after_observing(name, 1)
    assert {result.state for result in once} == {'tracking', 'lost'}
    assert once[-1].state == 'tracking'
    assert results_after_observing(name, 2) == once


def results_with(name, threads):
    tracker = create_tracker(name, threads=threads)
    tracker.init(IMAGES[0], CLIP.box(0))
    return [tracker.update(image) for image in IMAGES[1:]]


@pytest.mark.parametrize('name', TRACKERS)
def test_more_threads_give_the_same_boxes(name):
    assert results_with(name, 4) == results_with(name, 1)


@pytest.mark.parametrize('name', ['multiscale', 'mil'])
def test_four_threads_all_score_particles(name, monkeypatch):
    tracker, rows = create_tracker(name, threads=4), Workers.rows
    tracker.init(IMAGES[0], CLIP.box(0))
    # It opens only when four shares are being scored at once, however few cores there are.
    together, threads = threading.Barrier(4, timeout=20), set()

    def watched_rows(workers, work, array):
        def watched(share):
            if threading.get_ident() not in threads:
                threads.add(threading.get_ident())
                together.wait()
            return work(share)
        return rows(workers, watched, array)

    monkeypatch.setattr(Workers, 'rows', watched_rows)
    assert tracker.update(IMAGES[1]).state == 'tracking'
    assert len(threads) == 4


@pytest.mark.parametrize('threads', [1, 2, 3, 4, 5, 8])
@pytest.mark.parametrize('count', [1, 3, 50])
def test_shared_rows_come_back_in_order(threads, count):
    workers, halves = Workers(threads), np.arange(2 * count).reshape(2, count)
    np.testing.assert_array_equal(
        workers.both(lambda half: workers.rows(np.negative, half), halves), -halves)
