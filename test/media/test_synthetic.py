from hypothesis import given, settings
from hypothesis import strategies as st
import numpy as np
import pytest

from sparse_tracker_ros.media.synthetic import PERIOD, SyntheticClip


@pytest.mark.parametrize('index', [0, 31, 60, 170])
def test_the_true_box_is_tight_around_the_target(index):
    clip = SyntheticClip()
    scene = SyntheticClip(target_size=(2, 2))
    rows, columns = np.nonzero((clip.frame(index) != scene.frame(index)).any(axis=2))
    x, y, width, height = clip.box(index)
    edges = [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]
    assert edges == pytest.approx([x, y, x + width, y + height], abs=3)


@settings(max_examples=15)
@given(st.integers(2, 200), st.integers(2, 150), st.integers(0, 1000))
def test_a_target_of_any_size_stays_in_the_frame(width, height, index):
    clip = SyntheticClip((200, 150), (width, height))
    box = clip.box(index)
    assert box.clipped(200, 150) == pytest.approx(box)
    assert clip.frame(index).shape == (150, 200, 3)


def test_the_clip_has_the_length_asked_for_and_loops_smoothly():
    clip = SyntheticClip((64, 48), (16, 16), length=PERIOD + 1)
    frames, boxes = zip(*clip)
    assert len(frames) == len(clip) == PERIOD + 1
    assert boxes[0] == boxes[-1] == (24, 16, 16, 16)
    assert np.array_equal(frames[0], frames[-1])


def test_a_target_larger_than_the_frame_is_refused():
    with pytest.raises(ValueError, match='does not fit'):
        SyntheticClip((64, 48), (16, 49))
