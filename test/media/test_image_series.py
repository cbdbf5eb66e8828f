import cv2
from hypothesis import given
from hypothesis import strategies as st
import numpy as np
import pytest

from sparse_tracker_ros.media.image_series import in_order
from sparse_tracker_ros.media.video import VideoReader


def folder_of(tmp_path, names):
    for name in names.split():
        depth = np.uint16 if name.startswith('16') else np.uint8
        cv2.imwrite(str(tmp_path / name.removeprefix('16')), np.zeros((8, 8), depth))
    return tmp_path


def names_in(source):
    return ' '.join(file.name for file in VideoReader(source).files)


@pytest.mark.parametrize('names', [
    '99.9.png 100.png 100.067.png 100.1.png 100.133.png', 't0.25_a.png t0.5_a.png t0.75_a.png',
    'take1.9.png take1.10.png take1.11.png', '7.66666667.png 7.133333333.png 8.1.png',
    '1.jpg 2.png 3.JPG', 'a.png b.png c.png', 'run1_1.png run1_2.png run1_3.png run2_4.png',
    '2024-01-31_23-59-59.9.png 2024-02-01_00-00-00.05.png 2024-02-01_00-00-00.1.png',
    '1_100.5.png 2_100.55.png 3_100.6.png',
])
def test_frames_come_in_the_order_they_were_taken(tmp_path, names):
    assert names_in(folder_of(tmp_path, names)) == names


@given(st.lists(st.integers(0, 10**7), min_size=2, unique=True), st.sampled_from([0, 1.7e9]))
def test_times_as_python_prints_them_sort_by_value(tmp_path_factory, milliseconds, epoch):
    paths = [tmp_path_factory.getbasetemp() / f'{round(epoch + each / 1000, 3)}.png'
             for each in milliseconds]
    assert in_order(paths) == sorted(paths, key=lambda path: float(path.stem))


@pytest.mark.parametrize('names, times', [
    ('100.png 100.067.png 100.2.png', [0, 0.067, 0.2]),
    ('1403636579763555584.png 1403636579813555584.png', [0, 0.05]),
    ('100.png 200.png', [0, 1 / 30]),
])
def test_names_that_are_times_give_the_times(tmp_path, names, times):
    reader = VideoReader(folder_of(tmp_path, names))
    assert [frame.time for frame in reader] == pytest.approx(times)


@pytest.mark.parametrize('frames, others', [
    ('0000_color.jpg 0001_color.jpg', '0000_depth.png 0001_depth.png'),
    ('rgb_5.1.png rgb_5.2.png', 'Depth_5.12.png Depth_5.22.png'),
    ('0.jpg 1.jpg', '160.png 161.png'),
    ('1.png 2.png 3.png', '1_mask.png 2_mask.png preview.jpg'),
])
def test_depth_masks_and_strays_are_not_frames(tmp_path, caplog, frames, others):
    assert names_in(folder_of(tmp_path, f'{frames} {others}')) == frames
    assert 'and not' in caplog.text


@pytest.mark.parametrize('names, pattern', [
    ('left_{}.png right_{}.png', 'left_*.png'), ('cam0_{}.png cam1_{}.png', 'cam0_*.png'),
    ('{}_0.png {}_1.png', '*_0.png'), ('{}.jpg {}.png', '*.jpg'),
    ('cam0-{}.png cam1-{}.png', 'cam0-*.png'), ('{}-0.png {}-1.png', '*-0.png'),
])
def test_of_two_cameras_one_must_be_chosen(tmp_path, names, pattern):
    folder_of(tmp_path, ' '.join(names.replace('{}', str(number)) for number in range(4)))
    with pytest.raises(ValueError, match='several series') as error:
        VideoReader(tmp_path)
    assert f"'{tmp_path / pattern}'" in str(error.value)
    assert names_in(tmp_path / pattern).split() == [pattern.replace('*', n) for n in '0123']


def test_an_order_that_cannot_be_known_is_refused(tmp_path):
    with pytest.raises(ValueError, match='cannot tell whether .*comes first'):
        VideoReader(folder_of(tmp_path, '1.05.png 1.9.png 1.10.png'))
