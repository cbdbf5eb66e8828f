from hypothesis import given
from hypothesis import strategies as st
import numpy as np
import pytest

from sparse_tracker_ros.appearance.foreground import Foreground, _count
from sparse_tracker_ros.kernels.histograms import COLOUR_NUMBERS, colour_numbers
from sparse_tracker_ros.tuning import Tuning

TUNING = Tuning()
NUMBER_TYPE = colour_numbers(np.zeros((3, 2, 2), np.float32)).dtype
WALL, COAT, HAT = 3, 20, 41
BOX = (36.0, 36.0, 20.0, 28.0)


def person(coat):
    numbers = np.full((72, 72), WALL, NUMBER_TYPE)
    numbers[24:48, 30:42] = coat
    return numbers


@given(st.integers(0, 2**32 - 1))
def test_the_counts_match_weighted_histograms(seed):
    rng = np.random.default_rng(seed)
    numbers = rng.integers(0, 50, (40, 48)).astype(NUMBER_TYPE)
    likelihoods = rng.random(COLOUR_NUMBERS, np.float32)
    doubt, core, x, y, width, height = rng.uniform((0, 0, 0, 0, 4, 4), (1, 1, 48, 40, 30, 30))
    rows, columns = np.indices(numbers.shape)
    u, v = (columns + 0.5 - x) / (width / 2), (rows + 0.5 - y) / (height / 2)
    is_inside, band = (abs(u) <= 1) & (abs(v) <= 1), (width + height) / 4
    is_near = ((abs(columns + 1 - x) <= width / 2 + band)
               & (abs(rows + 1 - y) <= height / 2 + band))
    inside = (is_inside * (1 - (u**2 + v**2) / 2) * (1 - core * u**2)
              * (1 - doubt * np.maximum(1 - 2 * likelihoods[numbers], 0)))
    expected = [np.bincount(numbers.ravel(), weights.ravel(), COLOUR_NUMBERS) / weights.sum()
                for weights in (inside, is_near & ~is_inside)]
    np.testing.assert_allclose(
        _count(numbers, likelihoods, doubt, core, x, y, width, height), expected, atol=1e-5)


def test_the_wall_inside_a_loose_box_is_background():
    coat, wall, unseen = Foreground(person(COAT), BOX, TUNING).likelihoods([COAT, WALL, HAT])
    assert coat > 0.95 and wall < 0.3
    assert unseen == pytest.approx(TUNING.unknown_colour)


def test_a_colour_becomes_background_once_it_is_seen_around_the_target():
    foreground, numbers = Foreground(person(COAT), BOX, TUNING), person(HAT)
    numbers[numbers == WALL] = COAT
    likelihoods = []
    for _ in range(10):
        foreground.learn(numbers, BOX, 0.2)
        likelihoods.append(foreground.likelihoods([COAT, HAT]))
    coat, hat = np.transpose(likelihoods)
    assert (np.diff(coat) < 0).all() and coat[-1] < 0.5 < hat.min()
