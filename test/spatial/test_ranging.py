"""The target's range on synthetic scenes with a known answer, seen at 30 Hz."""

from contextlib import suppress

from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
import numpy as np
import pytest

from sparse_tracker_ros.geometry import Box
from sparse_tracker_ros.spatial.ranging import Ranger
from sparse_tracker_ros.spatial.surfaces import DepthImage

WIDTH, HEIGHT, FOCAL = 160, 120, 130.0
RAY_Y, RAY_X = (np.mgrid[:HEIGHT, :WIDTH] + 0.5 - [[[HEIGHT / 2]], [[WIDTH / 2]]]) / FOCAL
CAMERA_HEIGHT = 0.85


def room(wall=7.0):
    """Return a wall and a floor, which joins every standing thing to the wall."""
    return np.minimum(wall, CAMERA_HEIGHT / np.maximum(RAY_Y, 1e-6))


def person(z, x=0.0, width=0.5, height=1.7):
    """Return an ellipse that curves away toward its sides."""
    across = (RAY_X * z - x) / (width / 2)
    inside = across**2 + (RAY_Y * z / (height / 2))**2 < 1
    return np.where(inside, z + 0.1 * width * (across**2 - 0.1), np.inf)


def panel(z, x, width=0.5):
    return np.where(np.abs(RAY_X * z - x) < width / 2, z, np.inf)


def box_at(z, width=0.5, height=1.7, looseness=1.0):
    width, height = (side * looseness * FOCAL / z for side in (width, height))
    return Box((WIDTH - width) / 2, (HEIGHT - height) / 2, width, height)


class Camera:
    """Adds noise and holes to a scene, and a tracker's jitter to the box."""

    def __init__(self, holes=0.2, noise=0.005):
        self.ranger = Ranger()
        self.rng = np.random.default_rng(0)
        self.holes, self.noise = holes, noise

    def range(self, box, *things, elapsed=1 / 30):
        depth = np.minimum.reduce([room(), *things])
        depth *= self.rng.normal(1, self.noise, depth.shape)
        depth[self.rng.random(depth.shape) < self.holes] = np.nan
        sides = np.multiply(box[2:], self.rng.normal(1, 0.02, 2))
        box = Box(*(box.centre + (self.rng.normal(0, 0.02, 2) - 0.5) * sides), *sides)
        try:
            return self.ranger.measure(
                DepthImage(depth, 1.0), box, np.sqrt(sides.prod()) / FOCAL, elapsed)
        except ValueError:
            return None


def right(metres):
    return pytest.approx(metres, rel=0.02)


@pytest.mark.parametrize('speed', [0.5, 1.5, 3.0])
@pytest.mark.parametrize('box_follows', [True, False])
def test_a_walk_from_four_metres_to_half_a_metre_and_back(speed, box_follows):
    camera, way_in = Camera(), np.linspace(4, 0.5, round(3.5 / speed * 30))
    for z in [*way_in, *way_in[::-1]]:
        assert camera.range(box_at(z if box_follows else 4), person(z)) == right(z)


@pytest.mark.parametrize('looseness', [0.6, 1.0, 1.5, 2.0])
@pytest.mark.parametrize('wall', [3.4, 7.0])
def test_the_background_in_a_loose_box_is_not_the_range(looseness, wall):
    camera = Camera(holes=0.4)
    for _ in range(5):
        seen = camera.range(box_at(3, 0.5, 0.7, looseness), person(3, 0, 0.5, 0.7), room(wall))
        assert seen == right(3)


@pytest.mark.parametrize('z, passer_z', [(4, 3.65), (4, 2), (2, 1.7), (2, 0.5), (1, 0.75)])
@pytest.mark.parametrize('shape', [person, panel])
@pytest.mark.parametrize('pause', [0, 60])
def test_a_passer_by_is_never_the_range(z, passer_z, shape, pause):
    camera = Camera()
    path = [*np.linspace(-1, 0, 25), *[0] * pause, *np.linspace(0, 1, 25)]
    ranges = [camera.range(box_at(z), person(z), shape(passer_z, x, 0.6)) for x in path]
    assert ranges[0] == right(z) and ranges[-1] == right(z)
    assert all(seen == right(z) for seen in ranges if seen)
    assert sum(map(bool, ranges)) > 25


def test_an_occluder_is_not_taken_although_the_box_grows_to_fit_it():
    camera = Camera()
    assert camera.range(box_at(3), person(3)) == right(3)
    for box_z in np.linspace(3, 2, 40):
        assert camera.range(box_at(box_z), person(2, width=0.6)) is None


def test_a_target_that_walks_on_behind_an_occluder_is_ranged_again():
    camera = Camera()
    for z, x in zip(np.linspace(4, 2.5, 90), np.linspace(-1.2, 1.2, 90)):
        seen = camera.range(box_at(z), person(z), panel(1.5, x, 0.9))
        assert seen is None or seen == right(z)
    assert seen == right(2.5)


def test_a_target_walks_past_a_post():
    camera = Camera()
    for z in np.linspace(3, 1.5, 45):
        seen = camera.range(box_at(z), person(z), panel(2.2, 0.2, 0.12))
        assert seen == right(z)


@pytest.mark.parametrize('z', [1.5, 3.0, 5.0])
def test_after_a_long_loss_the_size_of_the_box_vouches_for_the_new_range(z):
    camera = Camera()
    assert camera.range(box_at(3), person(3)) == right(3)
    assert camera.range(box_at(z), person(z), elapsed=5.0) == right(z)


@pytest.mark.parametrize('x', [-0.4, -0.3, -0.2, -0.1, 0.0])
@pytest.mark.parametrize('passer_z', [1.5, 2.6])
def test_an_occluder_that_came_during_a_loss_is_not_the_range(x, passer_z):
    camera = Camera()
    assert camera.range(box_at(3), person(3)) == right(3)
    seen = camera.range(box_at(2.9), person(3), panel(passer_z, x), elapsed=5.0)
    assert seen is None or seen == right(3)


@pytest.mark.parametrize('x', [-0.4, -0.3, -0.2, -0.15])
def test_an_occluder_in_the_first_frame_is_not_the_range(x):
    camera = Camera()
    seen = camera.range(box_at(3), person(3), panel(2, x))
    assert seen is None or seen == right(3)
    assert camera.range(box_at(3), person(3)) == right(3)


def test_a_first_range_that_was_an_occluders_is_put_right():
    camera = Camera()
    camera.range(box_at(3), panel(2, 0, 2))
    assert [camera.range(box_at(3), person(3)) for _ in range(35)][-1] == right(3)


def test_the_wall_behind_a_target_that_has_left_is_never_the_range():
    camera = Camera()
    assert all(camera.range(box_at(3, 0.5, 0.5), person(3)) == right(3) for _ in range(6))
    assert not any(camera.range(box_at(3, 0.5, 0.5), room(4)) for _ in range(120))


@pytest.mark.parametrize('looseness', [1.0, 1.3, 1.6])
@pytest.mark.parametrize('missed_for', [1, 12, 60])
@pytest.mark.parametrize('as_holes', [True, False])
@pytest.mark.parametrize('wall', [room(5), 5 / (1 - RAY_X)], ids=['square on', 'slanted'])
def test_a_person_whom_depth_misses_at_first_is_ranged_and_the_wall_is_not(
        looseness, missed_for, as_holes, wall):
    camera, body = Camera(holes=0.05), person(2, height=0.8)
    box, missed = box_at(2, 0.5, 0.8, looseness), np.where(as_holes & (body < 9), 0.0, np.inf)
    before = [camera.range(box, wall, missed) for _ in range(missed_for)]
    after = [camera.range(box, wall, body) for _ in range(45)]
    assert not (as_holes and any(before))
    assert all(seen == right(2) for seen in after if seen) and after[-1]


@pytest.mark.parametrize('bad_z', [0.4, 1.7, 1.86, 2.14, 2.3, 4.0])
@pytest.mark.parametrize('is_everywhere', [False, True])
@pytest.mark.parametrize('good_before, gap', [(0, 0), (30, 1 / 30), (30, 1.0)])
@pytest.mark.parametrize('scene', [person(2), np.full_like(RAY_X, 2)], ids=['person', 'poster'])
def test_one_bad_frame_never_decides_the_range(bad_z, is_everywhere, good_before, gap, scene):
    camera, box = Camera(), box_at(2, 0.5, 0.8)
    for _ in range(good_before):
        camera.range(box, scene)
    camera.range(box, np.where(is_everywhere | (person(2, height=0.8) < 9), bad_z, np.inf),
                 elapsed=gap)
    after = [camera.range(box, scene * 0.99, elapsed=0.1) for _ in range(35)]
    assert all(seen == right(2) for seen in after if seen) and after[-1]


@pytest.mark.parametrize('shape', [person(1.5, 0, 0.3, 0.9), panel(1.5, 0, 0.8)])
def test_a_confirmed_range_outlasts_an_occluder_that_appears_at_once(shape):
    camera = Camera()
    assert all(camera.range(box_at(3), person(3)) == right(3) for _ in range(20))
    assert not any(camera.range(box_at(3), person(3), shape, elapsed=0.1) for _ in range(50))


def test_someone_who_steps_before_a_poster_is_not_its_range():
    camera, box = Camera(), box_at(3, 0.9, 1.2)
    ranges = [camera.range(box, room(3), person(2, x, 0.4, 0.8))
              for x in [*np.linspace(-1, 0, 40), *[0] * 60]]
    assert ranges[0] and all(seen == right(3) for seen in ranges if seen)


@pytest.mark.parametrize('dtype, unit', [(np.uint16, 0.001), (np.float32, 1.0)])
def test_65535_is_a_hole(dtype, unit):
    ranger = Ranger()
    with pytest.raises(ValueError, match='mostly holes'):
        blank = np.full(RAY_X.shape, round(65.535 / unit, 3), dtype)
        ranger.measure(DepthImage(blank, unit), box_at(2), 0.4, 0.0)
    good = (np.minimum(person(2), room()) / unit).astype(dtype)
    assert ranger.measure(DepthImage(good, unit), box_at(2), 0.4, 1 / 30) == right(2)


def test_a_target_that_is_all_holes_does_not_give_the_walls_range():
    hole = np.where(np.isfinite(person(3)), 0.0, np.inf)
    assert Camera(holes=0).range(box_at(3), hole) is None
    assert Camera(holes=0.7).range(box_at(3), person(3)) is None


@pytest.mark.parametrize('slope', [0, 1])
def test_a_picture_on_a_wall_has_the_walls_range(slope):
    camera, wall = Camera(), 2 / (1 - slope * RAY_X)
    for _ in range(10):
        assert camera.range(box_at(2, 0.4, 0.4), wall) == right(2)


def test_a_far_noisy_target():
    camera = Camera(noise=0.02)
    assert all(camera.range(box_at(6), person(6)) == right(6) for _ in range(30))


@given(st.lists(st.tuples(
    arrays(np.float32, (6, 8), elements=st.floats(width=32) | st.sampled_from([1.0, 2.0])),
    st.builds(Box, st.floats(-9, 9), st.floats(-9, 9), st.floats(0.1, 99), st.floats(0.1, 99)),
    st.floats(0, 2)), max_size=4))
def test_any_depth_gives_one_of_its_own_values_or_a_reason(frames):
    ranger = Ranger()
    for samples, box, elapsed in frames:
        with suppress(ValueError):
            assert ranger.measure(DepthImage(samples, 1.0), box, 0.1, elapsed) in samples
