import numpy as np
from otb_folders import write_images, write_mot
import pytest

from sparse_tracker_ros.evaluation.datasets.mot import load_mot_clip
from sparse_tracker_ros.evaluation.datasets.sequences import find_sequences

ABSENT = [np.nan] * 4
IMAGE = np.zeros((120, 160, 3), np.uint8)
BOXES = '11,21,30,40\n' * 4


def sequences(folder, images, files, count=4):
    write_images(folder / 'clip' / images, [IMAGE] * count)
    for name, text in files.items():
        (folder / 'clip' / name).write_text(text)
    return find_sequences(folder)


def test_lasot_marks_absence_in_side_files_and_leaves_a_box_there(tmp_path):
    (clip,) = sequences(tmp_path, 'img', {
        'groundtruth.txt': BOXES + '5,5,-2,9\n', 'full_occlusion.txt': '0,1,0,0,0',
        'out_of_view.txt': '0,0,1,0,0\n'}, count=5)
    box = [10, 20, 30, 40]
    np.testing.assert_array_equal(clip.truth, [box, ABSENT, ABSENT, box, ABSENT])
    assert clip.dt is None


@pytest.mark.parametrize('cover, present', [
    ('8\n0\n0\n1\n', [1, 0, 0, 1]), ('0\n' * 4, [1, 0, 1, 1])])
def test_got_10k_has_absence_cover_and_a_rate(tmp_path, cover, present):
    (clip,) = sequences(tmp_path, '', {
        'groundtruth.txt': '11.0000,21.0000,30.0000,40.0000\n' * 4, 'cover.label': cover,
        'absence.label': '0\n1\n0\n0\n', 'meta_info.ini': '[METAINFO]\nanno_fps: 10Hz\n'})
    assert (clip.truth == [10, 20, 30, 40]).all(axis=1).tolist() == present
    assert clip.dt == 0.1


@pytest.mark.parametrize('text', [
    '10,20,30,40\nnan,nan,nan,nan\n0\n10,20,30,40\n',
    '20,20,40,50,30,60,10,30\n' + 'NaN,' * 7 + 'NaN\n0,0,0,0,0,0,0,0\n10,20,40,20,40,60,10,60\n',
    'm10,20,30,40,0,1200\nm0,0,0,0,0\n0\nm0,20,50,40,10,5,1970,5,10\n',
])
def test_vot_counts_from_0_in_rectangles_polygons_and_masks(tmp_path, text):
    (clip,) = sequences(tmp_path, 'color', {
        'groundtruth.txt': text, 'sequence': 'channels.color=color/%08d.jpg\nfps=20\n'})
    np.testing.assert_array_equal(clip.truth, [[10, 20, 30, 40], ABSENT, ABSENT, [10, 20, 30, 40]])
    assert clip.dt == 0.05


def test_vot_may_have_several_targets(tmp_path):
    found = sequences(tmp_path, 'color', {
        'groundtruth_ant.txt': BOXES, 'groundtruth_bee.txt': BOXES, 'sequence': ''})
    assert [each.name for each in found] == ['clip.ant', 'clip.bee']


def test_polygons_need_no_other_file(tmp_path):
    (clip,) = sequences(tmp_path, '', {'groundtruth.txt': '20,20,40,50,30,60,10,30\n' * 4,
                                       'groundtruth_old.txt': BOXES})
    assert clip.truth[0].tolist() == [10, 20, 30, 40]


MOVING_CORNERS = ''.join(f'{x},11,{x + 20},31\n' for x in (11, 21, 31, 41))


@pytest.mark.parametrize('files, cause', [
    ({'groundtruth.txt': '91,61,131,101\n' * 4}, 'seems to give corners'),
    ({'groundtruth.txt': MOVING_CORNERS}, 'seems to give corners'),
    ({'groundtruth.txt': BOXES, 'absence.label': '0\n1\n'}, 'has 2 values, but .* 4 rows'),
    ({'groundtruth.txt': BOXES, 'out_of_view.txt': '0,no,0,0'}, "not 'no'"),
    ({'groundtruth.txt': '11,21,30,40\n'}, 'a test set keeps its labels back'),
    ({'groundtruth.txt': 'm1,1,2,2,0,9\n' * 4}, "line 1: expected one of VOT's masks"),
    ({'groundtruth.txt': '10,20,40,60,40,20,10,60\n' * 4}, 'these 8 are neither'),
])
def test_what_would_score_wrongly_is_refused(tmp_path, files, cause):
    with pytest.raises(ValueError, match=cause):
        sequences(tmp_path, 'img', files)


@pytest.mark.parametrize('text', [
    ''.join(f'{x},11,70,80\n' for x in (11, 21, 31, 41)), 'x,y,w,h\n' + MOVING_CORNERS])
def test_a_large_target_near_the_top_left_is_not_taken_for_corners(tmp_path, text):
    assert sequences(tmp_path, 'img', {'groundtruth.txt': text})[0].truth[3, 0] == 40


def test_a_benchmark_is_known_to_give_sizes(tmp_path):
    files = {'groundtruth.txt': MOVING_CORNERS, 'absence.label': '0\n' * 4}
    assert sequences(tmp_path, '', files)[0].truth[3].tolist() == [40, 10, 61, 31]


def test_corners_are_refused_in_motchallenge_labels_too(tmp_path):
    write_mot(tmp_path, [IMAGE] * 2, [(1, 1, 91, 21, 121, 101), (2, 1, 95, 21, 125, 101)])
    with pytest.raises(ValueError, match='seems to give corners'):
        load_mot_clip(tmp_path / 'gt' / 'gt.txt')
