from hypothesis import given
from hypothesis import strategies as st
import numpy as np
import pytest

from sparse_tracker_ros.evaluation.datasets.ground_truth import read_ground_truth

BOXES = [[10.5, 20, 30, 40], [11, 21, 31, 41]]


@pytest.fixture(scope='module')
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp('truth') / 'groundtruth_rect.txt'

    def read(content):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_ground_truth(path)
    return read


@pytest.mark.parametrize('text', [
    '11.5,21,30,40\n12,22,31,41',
    '11.5\t21\t30\t40\r\n12 22  31 41 \r\n',
    '11.5, 21, 30, 40,\r12|22|31|41\r',
    '\ufeff11.5;21;30;40\n\n;;;\n12;22;31;41\n\n',
    '11,5;21;30;40\n12;22;31;41\n',
    '11,5 21,0 30,0 40,0\n12 22 31 41\n',
    '"11,5","21","30","40"\n"12","22","31","41"\n',
    '[11.5, 21, 30, 40]\n(1.2e1, 22, 31, 41)\n',
    'Car, take 2\nExported 2024-01-31\n\nx,y,w,h\n11.5,21,30,40\n12,22,31,41\n',
    '# 640 480 30\n11.5,21,30,40  # start\n# blurred\n12,22,31,41\n',
    'Frame,Top,Left,Height (px),Width (px)\n1,21,11.5,40,30\n2,22,12,41,31\n',
    '# y x h w\n21 11.5 40 30\n22 12 41 31\n',
    '# boxes are x y w h in pixels\n11.5,21,30,40\n12,22,31,41\n',
    ',x,y,w,h\n0,11.5,21,30,40\n1,12,22,31,41\n',
    'Frame number,x,y,w,h,note\n1,11.5,21,30,40,\n2,12,22,31,41,half hidden\n',
    'Gr\xf6\xdfe\n11.5,21,30,40\n12,22,31,41\n'.encode('cp1252'),
])
def test_files_as_people_save_them(read, text):
    assert read(text).tolist() == BOXES


@pytest.mark.parametrize('text', [
    '1,1,5,5\nNaN,NaN,NaN,NaN\n', '1,1,5,5\n0,0,0,0\n', '1,1,5,5\n-1,-1,-1,-1\n',
    '1,1,5,5\nNA,NA,NA,NA\n', 'frame,x,y,w,h\n1,1,1,5,5\n2,,,,\n',
])
def test_an_absent_target_keeps_its_row(read, text):
    np.testing.assert_array_equal(read(text), [[0, 0, 5, 5], [np.nan] * 4])


@pytest.mark.parametrize('text, cause', [
    ('1,2,3,4\n1,2,3\n', 'line 2: expected 4 values'),
    ('1,2,3,4,5,6,7,8\n', 'line 1: expected 4 values'),
    ('1,2O,3,4\n', "line 1: y is '2O'"),
    ('1,,2,3,4\n', 'line 1: expected 4 values'),
    ('1,,3,4\n', 'line 1: y is empty'),
    ('#REF!,2,3,4\n', "line 1: x is '#REF!'"),
    ('1,2,3,4\n' + '7' * 200_000, 'line 2: it is longer'),
    ('1,2,inf,4\n', "width is 'inf'"),
    ('1,2,-3,4\n', 'negative'),
    ('1,234;5;6;7\n', '1,234 could be thousands or a fraction'),
    ('x1,y1,x2,y2\n1,2,3,4\n', 'corners or a centre'),
    ('1,2,3,4\n'.encode('utf-16'), 'save it as UTF-8'),
], ids=lambda value: repr(value)[:30])
def test_what_is_unclear_is_refused_with_its_cause(read, text, cause):
    with pytest.raises(ValueError, match=cause):
        read(text)


@given(st.lists(st.sampled_from([*'019.,;- \t\n\r"#exywh', 'nan', 'inf', '1,2,3,4\n'])))
def test_any_text_gives_boxes_or_names_the_file(read, pieces):
    try:
        boxes = read(''.join(pieces))
    except ValueError as error:
        assert 'groundtruth_rect.txt, line' in str(error)
    else:
        present = boxes[~np.isnan(boxes).all(axis=1)]
        assert np.isfinite(present).all()
        assert (present[:, 2:] > 0).all()
