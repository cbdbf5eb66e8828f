import math

from hypothesis import given
from hypothesis import strategies as st
import numpy as np
import pytest

from sparse_tracker_ros.frame import MAX_EVIDENCE_SECONDS, Frame, Ticker, blend_rate, ramp

SECONDS = st.floats(0.001, 2)
GAPS = st.lists(st.floats(0, 0.25), min_size=1, max_size=60)


@given(SECONDS, GAPS)
def test_a_ticker_neither_gains_nor_loses_however_frames_are_spaced(period, gaps):
    ticker, ticks = Ticker(period), 0
    for gap, elapsed in zip(gaps, np.cumsum(gaps)):
        new = ticker.advance(gap)
        ticks += new
        assert new >= 0
        assert elapsed - period - 1e-9 <= ticks * period <= elapsed + max(gaps) / 2 + 1e-9


@given(st.sampled_from([10, 15, 25, 29.97, 30, 60]), st.integers(1, 12))
def test_a_period_of_whole_frames_ticks_evenly(rate, frames):
    ticker = Ticker(frames / rate)
    assert [ticker.advance(1 / rate) for _ in range(50 * frames)] == (
        [0] * (frames - 1) + [1]) * 50


def test_the_first_tick_may_come_early_and_a_long_frame_has_several():
    ticker = Ticker(0.5, first=0.1)
    assert [ticker.advance(0.1) for _ in range(7)] == [1, 0, 0, 0, 0, 1, 0]
    ticker = Ticker(1 / 30)
    assert sum(ticker.advance(0.1) for _ in range(10)) == pytest.approx(30, abs=1)


@given(GAPS, SECONDS)
def test_a_running_mean_forgets_by_the_time_and_not_by_the_frames(gaps, memory):
    kept = math.prod(1 - blend_rate(gap, memory) for gap in gaps)
    assert kept == pytest.approx(math.exp(-sum(gaps) / memory), abs=1e-9)


@given(st.lists(st.tuples(st.floats(0.001, 0.25), st.floats(-9, 9)), min_size=1, max_size=30))
def test_a_young_running_mean_is_the_plain_mean_over_time(samples):
    mean = age = 0.0
    for gap, value in samples:
        mean += blend_rate(gap, 1000.0, age) * (value - mean)
        age += gap
    gaps, values = zip(*samples)
    assert mean == pytest.approx(np.average(values, weights=gaps), abs=1e-6)


@given(st.floats(0, 1e9), SECONDS, st.floats(0, 1e9))
def test_a_blend_rate_is_a_share_and_no_time_teaches_nothing(seconds, memory, age):
    assert 0 <= blend_rate(seconds, memory, age) <= 1
    assert blend_rate(0.0, memory, age) == 0


@given(st.floats(-9, 9), st.floats(-9, 9), st.floats(0.01, 9))
def test_a_ramp_interpolates_between_its_ends(value, low, length):
    ends = low, low + length
    assert ramp(value, ends) == pytest.approx(np.interp(value, ends, (0, 1)), abs=1e-9)


def test_a_long_wait_is_not_more_evidence():
    short, long = (Frame(np.zeros((2, 3, 1), np.uint8), 1, dt, np.eye(2, 3)) for dt in (0.01, 60))
    assert (short.evidence_seconds, long.evidence_seconds) == (0.01, MAX_EVIDENCE_SECONDS)
