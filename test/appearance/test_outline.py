import cv2
from hypothesis import given
from hypothesis import strategies as st
import numpy as np
import pytest

from sparse_tracker_ros import create_tracker
from sparse_tracker_ros.appearance.outline import REACH, SHARPNESS, Outline, foreground_edges
from sparse_tracker_ros.geometry import overlap
from sparse_tracker_ros.media.synthetic import photograph
from sparse_tracker_ros.methods.fused import Fused
from sparse_tracker_ros.options import RunOptions
from sparse_tracker_ros.tracking.tracker import Tracker
from sparse_tracker_ros.tuning import Tuning

TUNING = Tuning()
LEVEL, SHARE = TUNING.outline_level, TUNING.outline_share
SIDE, BOX = 72, (36.0, 36.0, 16.0, 24.0)
WARP = np.array([*BOX, 0, 0])  # The map serves as the image.
CHANGED, UNCHANGED = TUNING.outline_first_odds


def shape(left=28, right=44, top=24, bottom=48, background=0.0):
    likelihoods = np.full((SIDE, SIDE), background, np.float32)
    likelihoods[top:bottom, left:right] = 1
    return likelihoods


def reference_edges(likelihoods, edges):
    """The same edges and contrasts, written plainly, for whole `edges`."""
    mask = np.clip((likelihoods - LEVEL) * SHARPNESS + 0.5, 0, 1)
    left, right, top, bottom = edges
    answers = []
    for profile, low, high in [(mask[top:bottom].mean(0), left, right),
                               (mask[:, left:right].mean(1), top, bottom)]:
        inside, reach = profile[low:high].mean(), max(int((high - low) * REACH), 2)
        steps = np.arange(-reach, 2 * reach + 2)
        for edge, outward, places in [(low, -1, low - 1 - steps), (high, 1, high + steps)]:
            lines = profile.take(places, mode='clip')
            outside = lines[2 * reach:3 * reach].mean()
            gains = lines[:2 * reach] - (outside + SHARE * (inside - outside))
            taken = np.r_[0, gains.cumsum()].argmax()
            answers.append((edge + outward * (taken - reach),
                            inside - lines[taken:taken + reach + 2].mean()))
    return np.transpose(answers)


@given(st.integers(0, 2**32 - 1))
def test_foreground_edges_match_a_plain_version(seed):
    rng = np.random.default_rng(seed)
    likelihoods = rng.random((SIDE, SIDE), np.float32)
    edges = rng.integers((0, 37, 0, 37), (35, SIDE + 1, 35, SIDE + 1))
    np.testing.assert_allclose(foreground_edges(likelihoods, edges.astype(float), LEVEL, SHARE),
                               reference_edges(likelihoods, edges), atol=1e-5)


@given(st.lists(st.integers(-2, 2), min_size=4, max_size=4))
def test_the_edges_of_a_rectangle_are_found_from_near_by(errors):
    truth = np.array([28.0, 44, 24, 48])
    edges, contrasts = foreground_edges(shape(), truth + errors, LEVEL, SHARE)
    np.testing.assert_array_equal(edges, truth)
    assert contrasts.min() > 0.6


@given(st.lists(st.floats(-200, 200), min_size=4, max_size=4))
def test_edges_outside_the_map_or_crossed_give_finite_answers(edges):
    assert np.isfinite(foreground_edges(shape(), np.array(edges), LEVEL, SHARE)).all()


def outline_after(likelihoods, first_odds, rate=30):
    """Return the left, right, top and bottom after a second, with the rigid box's growth."""
    outline, warp = Outline(shape(), BOX, TUNING), WARP.copy()
    for _ in range(rate):
        warp[2:4] *= outline.update(likelihoods, tuple(warp[:4]), first_odds, 1 / rate)
    x, y, width, height = outline.around(warp)[:4]
    return x - width / 2, x + width / 2, y - height / 2, y + height / 2


@pytest.mark.parametrize('rate', [10, 30, 60])
def test_only_the_edge_that_has_moved_is_followed(rate):
    assert outline_after(shape(right=48), CHANGED, rate) == pytest.approx(
        (28, 48, 24, 48), abs=1.2)


def test_the_outline_stays_rigid_while_the_target_looks_as_it_first_did():
    assert outline_after(shape(right=48), UNCHANGED) == pytest.approx((28, 44, 24, 48))


def test_the_outline_stays_rigid_where_colour_does_not_set_the_target_apart():
    assert outline_after(shape(right=48, background=0.9), CHANGED) == pytest.approx(
        (28, 44, 24, 48))


def test_the_published_box_follows_a_coloured_shape_that_widens():
    scene = cv2.resize(photograph('china.jpg'), (320, 240))

    def image(width):
        return cv2.ellipse(scene.copy(), ((160, 130), (width, 70), 0), (200, 30, 230), -1)

    tracker = create_tracker()
    tracker.init(image(36), (142, 95, 36, 70))
    for width in [*np.linspace(36, 80, 30), *[80] * 15]:
        result = tracker.update(image(width))
        assert result.state == 'tracking'
    assert overlap(result.box, (120, 95, 80, 70)) > 0.75


def test_the_outline_takes_in_a_part_that_the_rigid_box_leaves_out():
    scene = cv2.resize(photograph('china.jpg'), (320, 240))
    pattern = np.random.default_rng(0).uniform(0.6, 1, (12, 14, 1)).repeat(6, 0).repeat(6, 1)

    def image(width):
        uncovered = scene.copy()
        uncovered[94:166, 140:140 + width] = pattern[:, :width] * (200, 30, 230)
        return uncovered

    def last_box(**tuning):
        tracker = Tracker(Fused, Fused.Options(), RunOptions(), Tuning(**tuning))
        tracker.init(image(42), (140, 94, 42, 72))
        return [tracker.update(image(min(width, 66))) for width in range(42, 80)][-1].box

    # What was first seen has not changed, which by default would hold the outline still.
    outlined, rigid = last_box(outline_first_odds=(90, 100)), last_box(outline_speed=0.0)
    assert overlap(outlined, (140, 94, 66, 72)) > 0.85 > 0.75 > overlap(rigid, (140, 94, 66, 72))
