import numpy as np
import pytest

from sparse_tracker_ros import Box, Result, State
from sparse_tracker_ros.media.drawing import (
    CANDIDATE_COLOUR,
    PREDICTED_COLOUR,
    TRACKING_COLOUR,
    draw_result,
)
from sparse_tracker_ros.result import Search

BOX = Box(100, 80, 60, 40)


def drawn(state=State.TRACKING, confidence=0.9, rate=None):
    result = Result(BOX, BOX.corners, confidence, state)
    return draw_result(np.zeros((240, 320), np.uint8), result, rate)


def test_the_box_is_drawn_only_while_tracking():
    assert tuple(drawn()[80, 130]) == tuple(drawn()[100, 160]) == TRACKING_COLOUR
    assert not drawn()[85:115, 105:155].any()
    assert not drawn(State.LOST)[40:].any()


def test_the_caption_shows_state_confidence_and_rate():
    pictures = [drawn(), drawn(State.LOST), drawn(confidence=0.4), drawn(rate=30)]
    assert len({picture[:40].tobytes() for picture in pictures}) == 4


@pytest.mark.parametrize('shape', [(60, 80), (60, 80, 1), (60, 80, 3), (60, 80, 4), (1, 1)])
def test_any_image_gives_a_bgr_copy(shape):
    image = np.full(shape, 200, np.uint8)
    assert draw_result(image, None).shape == (*shape[:2], 3)
    assert (image == 200).all()


def searching(search, size=(320, 240), level=0):
    result = Result(BOX, BOX.corners, 0.2, State.LOST, search=search)
    return draw_result(np.full(size[::-1], level, np.uint8), result)


def has(picture, colour):
    """Return where the picture has a colour, allowing for smoothed lines."""
    return np.abs(picture.astype(int) - colour).max(axis=-1) < 70


def part(picture, box):
    x, y, width, height = map(round, box)
    return picture[y:y + height, x:x + width]


@pytest.mark.parametrize('size', [(320, 240), (1920, 1080)])
@pytest.mark.parametrize('level', [0, 255])
def test_a_search_shows_both_places_and_neither_looks_like_a_box(size, level):
    predicted, candidate = (Box(x, 0.5, 0.2, 0.4).scaled(*size) for x in (0.1, 0.6))
    picture = searching(Search(predicted, candidate, 'poor match'), size, level)
    assert not has(picture, TRACKING_COLOUR).any()
    for box, colour, other in [(predicted, PREDICTED_COLOUR, CANDIDATE_COLOUR),
                               (candidate, CANDIDATE_COLOUR, PREDICTED_COLOUR)]:
        inside = part(picture, box)
        assert has(inside, colour)[round(box.height / 2), round(box.width / 2)]
        assert np.ptp(np.argwhere(has(inside, colour)), axis=0) == pytest.approx(
            (box.height, box.width), rel=0.1)
        assert not has(inside, other).any()
        assert all((picture[round(y), round(x)] == level).all() for x, y in box.corners)


def test_a_candidate_on_the_prediction_hides_neither():
    inside = part(searching(Search(BOX, BOX, 'poor match')), BOX)
    assert min(has(inside, colour).sum() for colour in (PREDICTED_COLOUR, CANDIDATE_COLOUR)) > 30


@pytest.mark.parametrize('size', [(320, 240), (1920, 1080)])
def test_the_longest_reason_is_written_whole_and_large_enough(size):
    box = Box(0.4, 0.6, 0.2, 0.3).scaled(*size)
    short, long = (has(searching(Search(box, box, reason), size)[:size[1] // 2], CANDIDATE_COLOUR)
                   for reason in ('poor match', 'no better than a look-alike'))
    rows, columns = np.nonzero(long)
    assert np.nonzero(short)[1].max() < columns.max() < size[0] - 2
    assert np.ptp(rows) >= max(8, size[1] / 50)


def test_without_a_candidate_only_the_prediction_is_marked():
    picture = searching(Search(BOX, None, 'no candidate'))
    assert has(picture[:75], CANDIDATE_COLOUR).any()
    assert not has(picture[75:], CANDIDATE_COLOUR).any()
    assert has(part(picture, BOX), PREDICTED_COLOUR).any()


@pytest.mark.parametrize('x', [330, 1e12])
def test_a_prediction_outside_the_image_is_marked_at_the_edge(x):
    marked = has(searching(Search(Box(x, 130, 40, 40), None, 'no candidate')), PREDICTED_COLOUR)
    assert np.argwhere(marked[100:]).mean(axis=0) == pytest.approx((50, 313), abs=3)


@pytest.mark.parametrize('size', [(1, 1), (40, 8), (8, 400)])
def test_a_search_is_drawn_on_an_image_of_any_size(size):
    assert searching(Search(BOX, BOX, 'poor match'), size).shape == (*size[::-1], 3)
