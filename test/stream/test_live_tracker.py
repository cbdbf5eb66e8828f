"""History, catching up, timeouts and faults, to the tick of a scripted clock."""

from types import SimpleNamespace

import pytest
from scripted_stream import BOX, ScriptedTracker, Stream

from sparse_tracker_ros import State
from sparse_tracker_ros.stream.health import Meter, Warnings
from sparse_tracker_ros.stream.history import History, ReceivedImage
from sparse_tracker_ros.stream.live_tracker import NamedTracker


def history_of(indices, max_bytes):
    history = History(2.0, max_bytes)
    for index in indices:
        message = SimpleNamespace(data=bytes(10), index=index)
        history.add(ReceivedImage(message, (64, 48), stamp=index / 32, arrival=index / 20))
    return history


@pytest.mark.parametrize('added, max_bytes, kept', [
    (range(100), 10**6, range(35, 100)), (range(100), 55, range(95, 100)), (range(100), 1, [99]),
    ([5, 6, 7, 5, 6], 30, [5, 6]),
], ids=['span', 'byte cap', 'at least one', 'a bag loops'])
def test_what_the_history_keeps(added, max_bytes, kept):
    assert [image.message.index for image in history_of(added, max_bytes)] == list(kept)


def test_the_history_knows_the_rate_from_its_second_image():
    assert [history_of(range(count), 100).rate for count in range(4)] == [None, None, 20, 20]


@pytest.mark.parametrize('cost, longest_stride', [(0.003, 1), (0.012, 3), (0.1, 32)])
def test_catching_up_takes_under_half_a_second_in_even_strides(cost, longest_stride):
    stream = Stream()
    stamps = [stream.show() for _ in range(65)]
    tracker, began = stream.tracker, stream.now
    tracker.cost = cost
    stream.choose(BOX, stamps[0])
    while stream.pipeline.is_behind:
        stream.pipeline.step()
    assert tracker.inits == [0]
    assert stream.now - began < 0.5
    assert max(dt for _, dt in tracker.updates) <= longest_stride / 32
    assert sum(dt for _, dt in tracker.updates) == 2
    assert [tracked.image.stamp for tracked in stream.results] == stamps[-1:]


def test_a_skipped_image_is_replaced_by_a_neighbour_but_a_gap_is_refused():
    stream = Stream()
    _, second, third = (stream.show(after=gap) for gap in (0.1, 0.1, 1.0))
    stream.choose(BOX, second - 0.03)
    stream.choose(BOX, third - 0.5)
    assert 'matches no image' in stream.answers[1].text
    assert stream.tracker.inits == [1]


def test_a_new_tracker_does_not_take_over_from_a_guess():
    stream = Stream().start()
    old, new = stream.tracker, ScriptedTracker(stream)
    stream.pipeline.replace_tracker(NamedTracker('second', new))
    for old.state in [State.LOST, State.LOST, State.TRACKING, State.LOST]:
        stream.show()
    assert new.inits == [3]
    assert new.updates == [(4, 1 / 32)]


def test_image_timeout_is_exact_and_an_outage_is_no_search():
    stream = Stream().start()
    stream.wait(0.5)
    assert stream.states == ['idle', 'tracking']
    stream.wait(0.001)
    assert stream.states[-1] == 'lost'
    stream.wait(3600)
    stream.show()
    assert stream.states == ['idle', 'tracking', 'lost', 'tracking']


@pytest.mark.parametrize('rate', [8, 32, 64])
def test_lost_timeout_is_the_same_time_at_any_rate(rate):
    stream = Stream(lost_timeout=2.0).start()
    stream.tracker.state, began = State.LOST, stream.now
    while stream.states[-1] != 'idle':
        stream.show(after=1 / rate)
    assert stream.now - began == 2.0
    assert stream.ids == ['', '1', '']


@pytest.mark.parametrize('error', [ValueError('bad shape'), ZeroDivisionError('bad shape')])
def test_an_error_in_the_tracker_is_not_a_bad_image_and_stops_the_poses(error):
    stream = Stream(target_height=1.2).start()
    stream.tracker.error = error
    stream.show()
    stream.choose()
    status = stream.pipeline.read_status()
    assert (status.state, status.reading.skipped, stream.fixes) == ('lost', 0, [])
    assert status.warnings == [
        f'The tracker failed on a good image, which is a bug to report: {error!r}']
    assert any('Traceback' in line for line in stream.log)
    assert stream.answers == [(False, 'the tracker first failed on this box: see the log')]
    stream.tracker.error = None
    stream.show()
    assert (stream.states[-1], stream.ids[-1], len(stream.fixes)) == ('tracking', '1', 1)


@pytest.mark.parametrize('is_numbered', [True, False])
def test_dropped_images_are_counted_by_number_or_else_by_stamp(is_numbered):
    meter = Meter(lambda: 0.0)
    for number in [1, 2, 3, 4, 7, 8, 10, 1, 2]:
        meter.count_input(number / 30, number if is_numbered else None, 0.0)
    assert meter.read().skipped == 3


def test_one_kind_of_trouble_is_logged_once():
    logged = []
    warnings = Warnings(logged.append, lambda: 0.0)
    for text in ['only 12 bytes', 'only 7 bytes', "no 'h264' here", "no 'av1' here"]:
        warnings.warn(text)
    assert logged == ['only 12 bytes', "no 'h264' here"]
    assert warnings.current() == ['only 7 bytes', "no 'av1' here"]
