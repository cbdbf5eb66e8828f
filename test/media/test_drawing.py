import numpy as np
import pytest

from sparse_tracker_ros import Box, Result, State
from sparse_tracker_ros.media.drawing import TRACKING_COLOUR, draw_result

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
