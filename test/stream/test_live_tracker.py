"""The node's bookkeeping that no short run of the process can show: caps, strides and counts."""

import time
from types import SimpleNamespace

import pytest

from sparse_tracker_ros import Box, Result, State
from sparse_tracker_ros.stream import live_tracker as follower_module
from sparse_tracker_ros.stream.health import Meter, Warnings
from sparse_tracker_ros.stream.history import Frame, History
from sparse_tracker_ros.stream.live_tracker import Follower, NamedTracker, Selection
from sparse_tracker_ros.stream.settings import Settings

BOX = Box(10, 10, 20, 20)


def frame_at(index, size=10):
    stamp = SimpleNamespace(sec=100 + index // 32, nanosec=index % 32 * 31_250_000)
    message = SimpleNamespace(header=SimpleNamespace(stamp=stamp), data=bytes(size), index=index)
    return Frame(message, (64, 48))


def indices(history):
    return [frame.message.index for frame in history.frames]


class ScriptedTracker:
    """Takes a frame's index for its pixels, and spends `cost` seconds of a clock of its own."""

    def __init__(self, cost=0.0):
        self.cost, self.state = cost, State.TRACKING
        self.clock = time.monotonic()
        self.inits, self.updates = [], []

    def init(self, index, box):
        self.inits.append(index)

    def update(self, index, dt):
        self.clock += self.cost
        self.updates.append((index, dt))
        return Result(BOX, BOX.corners, 1.0, self.state)


def follower_with(tracker, frames):
    follower = Follower(NamedTracker('first', tracker), lambda message: message.index,
                        Settings(image_timeout=3600.0))
    for index in frames:
        follower.history.add(frame_at(index))
    return follower


@pytest.mark.parametrize('max_bytes, kept', [(10**6, range(35, 100)), (55, range(95, 100)),
                                             (1, [99])])
def test_the_history_keeps_its_span_within_the_byte_cap(max_bytes, kept):
    history = History(2.0, max_bytes)
    for index in range(100):
        history.add(frame_at(index))
    assert indices(history) == list(kept)


def test_the_history_knows_the_rate_from_its_second_frame():
    history, rates = History(2.0, 100), []
    for index in range(3):
        frame = frame_at(index)
        frame.arrival = index / 20
        history.add(frame)
        rates.append(history.rate)
    assert rates == [None, 20, 20]


def test_the_history_starts_again_when_a_bag_loops():
    history = History(2.0, 30)
    for index in [5, 6, 7, 5, 6]:
        history.add(frame_at(index))
    assert indices(history) == [5, 6]


@pytest.mark.parametrize('cost, longest_stride', [(0.003, 1), (0.012, 3), (0.1, 32)])
def test_catching_up_takes_under_half_a_second_in_even_strides(monkeypatch, cost, longest_stride):
    tracker = ScriptedTracker(cost)
    monkeypatch.setattr(follower_module, 'time', SimpleNamespace(monotonic=lambda: tracker.clock))
    follower, began = follower_with(tracker, range(65)), tracker.clock
    follower.start(Selection(BOX, stamp=100.0))
    sightings = []
    while follower.is_behind:
        sightings.append(follower.step())
    assert tracker.inits == [0]
    assert tracker.clock - began < 0.5
    assert max(dt for _, dt in tracker.updates) <= longest_stride / 32
    assert sum(dt for _, dt in tracker.updates) == 2
    assert [sighting.frame.message.index for sighting in sightings if sighting] == [64]


def test_a_skipped_frame_is_replaced_by_a_neighbour_but_a_gap_is_refused():
    tracker = ScriptedTracker()
    follower = follower_with(tracker, [0, 3, 40])
    follower.start(Selection(BOX, frame_at(2).stamp))
    with pytest.raises(ValueError, match='matches no image'):
        follower.start(Selection(BOX, frame_at(20).stamp))
    assert tracker.inits == [3]


def test_a_new_tracker_does_not_take_over_from_a_guess():
    old, new = ScriptedTracker(), ScriptedTracker()
    follower = follower_with(old, [0])
    follower.start(Selection(BOX))
    follower.wanted = NamedTracker('second', new)
    for index, old.state in enumerate([State.LOST, State.LOST, State.TRACKING, State.LOST], 1):
        follower.history.add(frame_at(index))
        follower.step()
    assert new.inits == [3]
    assert new.updates == [(4, 1 / 32)]


@pytest.mark.parametrize('is_numbered', [True, False])
def test_dropped_frames_are_counted_by_number_or_else_by_stamp(is_numbered):
    meter = Meter()
    for number in [1, 2, 3, 4, 7, 8, 10, 1, 2]:
        meter.count_input(number / 30, number if is_numbered else None)
    assert meter.skipped == 3


def test_one_kind_of_trouble_is_logged_once():
    logged = []
    warnings = Warnings(logged.append)
    for text in ['only 12 bytes', 'only 7 bytes', "no 'h264' here", "no 'av1' here"]:
        warnings.warn(text)
    assert logged == ['only 12 bytes', "no 'h264' here"]
    assert warnings.current() == ['only 7 bytes', "no 'av1' here"]
