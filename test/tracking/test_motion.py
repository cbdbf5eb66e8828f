from dataclasses import replace
import math

from hypothesis import given
from hypothesis import strategies as st
import numpy as np
import pytest
from scripted_scene import IMAGE, TUNING, figure, frame_at, settled, standing

from sparse_tracker_ros import create_tracker
from sparse_tracker_ros.appearance.warps import size_of
from sparse_tracker_ros.frame import Frame
from sparse_tracker_ros.media.synthetic import photograph
from sparse_tracker_ros.tracking.motion import MotionModel

RATES = (10, 30, 60)
START = figure(300).warp


class PlainKalman:
    """The textbook filter on (x, y, vx, vy) in pixels, with a fixed acceleration."""

    def __init__(self, warp, tuning):
        self.tuning, self.size = tuning, size_of(warp)
        self.state = np.array([*warp[:2], 0, 0])
        self.covariance = self._on_both_axes(
            np.diag([tuning.measurement_noise**2, tuning.first_speed**2]))

    def predict(self, dt, is_unseen):
        memory = self.tuning.velocity_memory
        keep = math.exp(-dt / memory) if is_unseen else 1
        step = np.kron([[1, memory * (1 - keep) if is_unseen else dt], [0, keep]], np.eye(2))
        noise = self.tuning.first_acceleration**2 * np.array([[dt**3 / 3, dt**2 / 2],
                                                              [dt**2 / 2, dt]])
        self.state = step @ self.state
        self.covariance = step @ self.covariance @ step.T + self._on_both_axes(noise)

    def correct(self, place, variance):
        sees = np.eye(2, 4)
        gain = self.covariance @ sees.T @ np.linalg.inv(
            sees @ self.covariance @ sees.T + self._on_both_axes(variance))
        self.state = self.state + gain @ (place - sees @ self.state)
        self.covariance = (np.eye(4) - gain @ sees) @ self.covariance

    def _on_both_axes(self, covariance):
        return np.kron(np.atleast_2d(covariance), np.eye(2)) * self.size**2


@given(st.integers(0, 2**32 - 1))
def test_it_is_a_kalman_filter(seed):
    rng, tuning = np.random.default_rng(seed), replace(TUNING, acceleration_memory=math.inf)
    model, plain, unseen = MotionModel(START, tuning), PlainKalman(START, tuning), 0.0
    for number, dt in enumerate(rng.uniform(0.01, 0.2, 30), 1):
        prediction = model.predict(frame_at(number, dt))
        plain.predict(dt, unseen > 0)
        unseen += dt
        assert (*prediction.centre, *model.velocity) == pytest.approx(plain.state, abs=1e-6)
        assert prediction.spread**2 == pytest.approx(
            plain.covariance[0, 0] / plain.size**2 + tuning.measurement_noise**2)
        if rng.random() < 0.7:
            seen, clarity = figure(*rng.normal((300 + 3 * number, 240), 4)), rng.uniform(0.01, 1)
            model.correct(seen.warp, clarity)
            plain.correct(seen.warp[:2], tuning.measurement_noise**2 / clarity
                          * max(tuning.error_seconds / unseen, 1))
            unseen = 0.0


def test_an_erratic_target_gets_a_wider_gate_than_a_steady_one():
    def last_prediction(path):
        model = MotionModel(START, TUNING)
        for number in range(1, 120):
            prediction = model.predict(frame_at(number, 1 / 30))
            model.correct(figure(300 + path(number / 30)).warp, 1.0)
        return prediction

    steady = last_prediction(lambda time: 30 * time)
    erratic = last_prediction(lambda time: 100 * abs(math.sin(5 * time)))
    assert steady.acceleration < TUNING.calm[0] < TUNING.calm[1] < erratic.acceleration
    assert steady.spread < erratic.spread


def test_a_hidden_target_stays_with_the_background():
    model, place = MotionModel(START, TUNING), START[:2]
    motion = np.array([[1.01, -0.02, 3], [0.02, 1.01, -9]])
    for number in range(1, 10):
        prediction = model.predict(Frame(IMAGE, number, 1 / 30, motion))
        place = motion @ (*place, 1)
        assert prediction.centre == pytest.approx(place)
        assert prediction.warp[:2] == pytest.approx(place)


def test_a_growing_box_that_is_lost_soon_stops_growing():
    model, growth = MotionModel(START, TUNING), 0.3  # A second
    for number in range(1, 61):
        model.predict(frame_at(number, 1 / 30))
        last = figure(300, shape=START[2:4] * math.exp(growth * number / 30)).warp
        model.correct(last, 1.0)
    sizes = [size_of(model.predict(frame_at(number, 1 / 30)).warp) for number in range(61, 360)]
    assert size_of(last) <= sizes[0] <= sizes[-1] <= size_of(last) * math.exp(
        growth * TUNING.zoom_memory)


@pytest.mark.parametrize('rate', RATES)
@pytest.mark.parametrize('walk, pan', [
    ((60, -25), (0, 0)), ((0, 0), (-70, 20)), ((60, -25), (-20, 50)), ((60, 0), (-60, 0))])
def test_velocity_is_that_of_the_box_in_pixels_a_second(rate, walk, pan):
    velocity = np.add(walk, pan)

    def script(time):
        return [figure(*(300, 240) + velocity * time)]

    result = settled(script, 0, rate=rate).play(2, script, pan=pan)[-1].result
    assert result.velocity == pytest.approx(velocity, abs=0.15 * np.hypot(*walk) + 0.5)


def test_a_walker_whom_the_camera_keeps_centred_has_no_velocity():
    step = settled(standing(figure(300)), 0).play(5, standing(figure(300)), pan=(-180, 0))[-1]
    assert step.result.velocity == pytest.approx((0, 0), abs=5)


@pytest.mark.parametrize('rate', RATES)
@pytest.mark.parametrize('pan', [0, 60, -120])
def test_velocity_on_real_images(rate, pan):
    scene, sprite = photograph('china.jpg'), photograph('flower.jpg')[100:340:5, 200:440:5]

    def image(time):
        left, x = round(100 - pan * time), round(100 + 60 * time)
        view = scene[100:340, left:left + 320].copy()
        view[100:148, x:x + 48] = sprite
        return view

    tracker = create_tracker()
    tracker.init(image(0), (100, 100, 48, 48))
    results = [tracker.update(image(number / rate), 1 / rate) for number in range(1, rate + 1)]
    assert all(result.state == 'tracking' for result in results)
    assert np.mean([result.velocity for result in results[rate // 2:]], axis=0) == pytest.approx(
        (60, 0), abs=9)
