"""Whatever it is given, every tracker returns a finite result or raises a clear ValueError."""

from hypothesis import given, settings
from hypothesis import strategies as st
import numpy as np
import pytest

from sparse_tracker_ros import State, create_tracker
from sparse_tracker_ros.media.synthetic import SyntheticClip
from sparse_tracker_ros.options import describe
from sparse_tracker_ros.tracking import TRACKERS

pytestmark = pytest.mark.parametrize('name', TRACKERS)

CLIP = SyntheticClip((120, 90), (30, 30))
FRAMES = [CLIP.frame(index) for index in range(7)]


def read_only(image):
    return np.frombuffer(image.tobytes(), np.uint8).reshape(image.shape)


CONTENTS = {
    'photograph': lambda shape: FRAMES[0][np.ix_(*map(range, shape))],
    'black': lambda shape: np.zeros((*shape, 3), np.uint8),
    'white': lambda shape: np.full((*shape, 3), 255, np.uint8),
    'flat': lambda shape: np.full((*shape, 3), (10, 200, 90), np.uint8),
    'noise': lambda shape: np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8),
    'checks': lambda shape: np.dstack([np.indices(shape).sum(axis=0) % 2 * 255] * 3).astype('u1'),
}
LAYOUTS = {
    'plain': np.array,
    'read-only': read_only,
    'column-major': np.asfortranarray,
    'strided': lambda image: np.repeat(image, 2, axis=1)[:, ::2],
    'reversed': lambda image: image[::-1].copy()[::-1],
    'with alpha': lambda image: np.dstack([image, image[..., :1]]),
}
GREY_LAYOUTS = {'grey': lambda image: image[..., 1], 'one channel': lambda image: image[..., 1:2]}


@st.composite
def images(draw, smallest=1):
    shape = [draw(st.one_of(st.just(side), st.integers(smallest, 8), st.integers(smallest, side)))
             for side in FRAMES[0].shape[:2]]
    image = CONTENTS[draw(st.sampled_from(list(CONTENTS)))](shape)
    layouts = LAYOUTS | GREY_LAYOUTS
    return layouts[draw(st.sampled_from(list(layouts)))](image)


def values_of(option):
    if option.type is bool:
        return st.booleans()
    between = st.integers if option.type is int else st.floats
    # The largest counts are valid but slow, so counts stop at twice their default.
    high = min(option.high, 2 * option.default + 8) if option.type is int else option.high
    return st.one_of(st.sampled_from([option.low, high]).map(option.type),
                     between(option.low, high))


def assert_sound(result, image):
    assert np.isfinite([*result.box, *np.ravel(result.corners)]).all()
    assert np.shape(result.corners) == (4, 2)
    assert 0 < min(result.box[2:]) <= max(result.box[2:]) <= 4 * max(*image.shape[:2], 8)
    assert 0 <= result.confidence <= 1
    assert result.state in (State.TRACKING, State.LOST)


def started(name, **options):
    tracker = create_tracker(name, **options)
    tracker.init(FRAMES[0], CLIP.box(0))
    return tracker


@given(box=st.tuples(*[st.one_of(st.floats(-20, 130), st.floats(4, 60), st.floats())] * 4))
def test_any_box(name, box):
    tracker = create_tracker(name)
    try:
        tracker.init(FRAMES[0], box)
    except ValueError as error:
        assert 'box' in str(error)
    else:
        assert_sound(tracker.update(FRAMES[1]), FRAMES[1])


@pytest.mark.parametrize('box', [
    (0, 0, 120, 90), (0, 0, 4, 4), (116, 86, 1e9, 1e9), (-50, 40, 500, 4), (60, -5, 4, 200)])
def test_extreme_boxes_are_tracked(name, box):
    tracker = create_tracker(name)
    tracker.init(FRAMES[0], box)
    for image in FRAMES[1:]:
        assert_sound(tracker.update(image), image)


@settings(max_examples=15)
@given(first=images(smallest=4), later=st.lists(images(), min_size=1, max_size=3),
       dt=st.none() | st.floats(0, 1e9))
def test_any_images_in_any_order(name, first, later, dt):
    tracker = create_tracker(name)
    tracker.init(first, (0, 0, 40, 30))
    for image in later * 2:
        untouched = image.copy()
        assert_sound(tracker.update(image, dt=dt), image)
        assert np.array_equal(image, untouched)


@pytest.mark.parametrize('content', CONTENTS)
def test_a_featureless_target_survives_its_model_updates(name, content):
    tracker, image = create_tracker(name), CONTENTS[content]((60, 80))
    tracker.init(image, (20, 15, 30, 30))
    for _ in range(11):
        assert_sound(tracker.update(image), image)


def test_memory_layout_changes_no_result(name):
    results = set()
    for layout in LAYOUTS.values():
        tracker = create_tracker(name)
        tracker.init(layout(FRAMES[0]), CLIP.box(0))
        results.add(tracker.update(layout(FRAMES[1])))
    assert len(results) == 1


def test_a_caller_may_reuse_its_buffer(name):
    tracker, reference, buffer = create_tracker(name), started(name), FRAMES[0].copy()
    tracker.init(buffer, CLIP.box(0))
    for image in FRAMES[1:]:
        buffer[:] = image
        assert tracker.update(buffer) == reference.update(image)


def test_threads_change_no_result(name):
    one, two = started(name), started(name, threads=2)
    assert [one.update(image) for image in FRAMES] == [two.update(image) for image in FRAMES]


def test_a_refused_call_changes_nothing(name):
    tracker, image = started(name), FRAMES[0]
    for bad in (None, 'frame.png', image.tolist(), image / 255, image.astype('u2'), image > 9,
                image[:0], image[0, 0], image[None], image[..., :2], np.zeros((1, 9000), 'u1')):
        with pytest.raises(ValueError, match='image'):
            tracker.update(bad)
        with pytest.raises(ValueError, match='image'):
            tracker.init(bad, CLIP.box(0))
    for bad in (None, 7, '1,2,3,4', (1, 2, 3), (1, 2, 30, 40, 5), (9, 9, 0, 0), (None,) * 4):
        with pytest.raises(ValueError, match='box'):
            tracker.init(image, bad)
    for bad in (-1, float('nan'), float('inf'), '0.1'):
        with pytest.raises(ValueError, match='dt'):
            tracker.update(image, dt=bad)
    assert tracker.update(FRAMES[1]) == started(name).update(FRAMES[1])


@settings(max_examples=10)
@given(data=st.data())
def test_any_options_in_range(name, data):
    # `exact` takes seconds a frame, and its tracker's own tests cover it.
    options = data.draw(st.fixed_dictionaries({}, optional={
        option.name: values_of(option) for option in describe(TRACKERS[name].Options)
        if option.name != 'exact'}))
    tracker = started(name, **options)
    for image in (*FRAMES[1:], np.zeros_like(FRAMES[0])):
        assert_sound(tracker.update(image), image)


def test_a_bad_option_is_refused_by_name(name):
    for option in describe(TRACKERS[name].Options):
        outside = [0.5] if option.type is bool else [option.low - 1, option.high + 1, True]
        for bad in (*outside, None, 'yes', float('nan'), [option.default]):
            with pytest.raises(ValueError, match=option.name):
                create_tracker(name, **{option.name: bad})
    with pytest.raises(ValueError, match='no_such_option'):
        create_tracker(name, no_such_option=1)
