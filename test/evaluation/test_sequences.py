import numpy as np
from otb_folders import write_images
import pytest

from sparse_tracker_ros.evaluation.datasets.sequences import find_sequences
from sparse_tracker_ros.media.video import VideoWriter


def numbered(count):
    return [np.full((16, 24, 3), (index % 256, index // 256, 0), np.uint8)
            for index in range(count)]


def rows(count):
    return ''.join(f'{index + 1},1,8,8\n' for index in range(count))


def make(folder, frames, *texts):
    write_images(folder / 'img', numbered(frames))
    for number, text in enumerate(texts, start=1):
        infix = f'.{number}' if len(texts) > 1 else ''
        (folder / f'groundtruth_rect{infix}.txt').write_text(text)
    return folder


def frame_numbers(sequence):
    return [int(image[0, 0, :2] @ (1, 256)) for image in sequence.frames()]


@pytest.fixture
def root(tmp_path):
    make(tmp_path / 'Car10', 2, rows(2))
    make(tmp_path / 'Car4' / 'Car4', 2, rows(2))
    make(tmp_path / 'Jogging', 2, rows(2), rows(2))
    make(tmp_path / 'Human4', 2, '', rows(2))
    return tmp_path


def test_targets_are_found_named_and_chosen(root):
    def names(path, *wanted):
        return [sequence.name for sequence in find_sequences(path, wanted)]

    assert names(root) == ['Car4', 'Car10', 'Human4', 'Jogging.1', 'Jogging.2']
    assert names(root / 'Car10') == ['Car10']
    assert names(root, 'jogging', 'CAR4') == ['Car4', 'Jogging.1', 'Jogging.2']
    assert names(root, 'Jogging.2') == ['Jogging.2']
    with pytest.raises(ValueError, match='no target named Car; choose from'):
        names(root, 'Car')


def test_two_targets_of_one_name_are_refused(root):
    make(root / 'copy' / 'Car10', 2, rows(2))
    with pytest.raises(ValueError, match='both label a target named Car10'):
        find_sequences(root)


@pytest.mark.parametrize('name, images, labels, first, last, first_x', [
    ('David', 770, 471, 299, 769, 0), ('Football1', 81, 74, 0, 73, 0),
    ('Tiger1', 354, 354, 5, 353, 5), ('Tiger1', 9, 9, 0, 8, 0),
])
def test_otbs_download_is_cut_to_its_scored_range(tmp_path, name, images, labels, first, last,
                                                  first_x):
    (sequence,) = find_sequences(make(tmp_path / name, images, rows(labels)))
    assert frame_numbers(sequence) == list(range(first, last + 1))
    assert sequence.truth[0].tolist() == [first_x, 0, 8, 8]


def test_a_sequence_starts_when_its_target_appears(tmp_path):
    (sequence,) = find_sequences(make(tmp_path / 'Late', 4, '0,0,0,0\n' + rows(3)))
    assert frame_numbers(sequence) == [1, 2, 3]
    assert sequence.size == (24, 16)


def test_a_count_mismatch_is_named(tmp_path):
    with pytest.raises(ValueError, match='has 2 boxes, but its clip has 3 frames'):
        find_sequences(make(tmp_path / 'Images', 3, rows(2)))
    with VideoWriter(tmp_path / 'Video' / 'video.avi') as writer:
        for image in numbered(3):
            writer.write(image)
    (tmp_path / 'Video' / 'groundtruth.txt').write_text(rows(4))
    with pytest.raises(ValueError, match='has 4 boxes, but its clip has 3 frames'):
        find_sequences(tmp_path / 'Video')


def test_a_folder_of_zips_says_to_unpack_them(tmp_path):
    (tmp_path / 'Car4.zip').touch()
    with pytest.raises(ValueError, match='unpack the zip files'):
        find_sequences(tmp_path)
