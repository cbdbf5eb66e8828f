import numpy as np
from otb_folders import small_clip
import pytest

from sparse_tracker_ros.media.bags.reader import BagReader, is_bag

bag_writing = pytest.importorskip('benchmarks.bag_writing', reason='needs rosbags')
IMAGES = np.array([image for image, _ in small_clip(4)])


def bag(tmp_path, topics=None, images=IMAGES, **settings):
    return bag_writing.write_bag(tmp_path / 'bag', images, topics or {'/image': 'bgr8'},
                                 **settings)


def images_of(path, topic=None):
    assert is_bag(path)
    return np.array([frame.image for frame in BagReader(path, topic)])


@pytest.mark.parametrize('storage, compression', [
    ('MCAP', None), ('MCAP', 'STORAGE'), ('SQLITE3', None), ('SQLITE3', 'FILE'),
    ('SQLITE3', 'MESSAGE'),
])
def test_frames_come_back_with_their_stamps(tmp_path, storage, compression):
    path = bag(tmp_path, storage=storage, compression=compression)
    reader = BagReader(path)
    assert np.array_equal(images_of(path), IMAGES)
    assert (reader.frame_count, round(reader.rate)) == (4, 30)
    assert [frame.time - bag_writing.FIRST_STAMP for frame in reader] == pytest.approx(
        np.arange(4) / 30, abs=1e-6)


@pytest.mark.parametrize('storage, pattern', [('MCAP', '*.mcap'), ('SQLITE3', '*.db3')])
def test_the_data_is_enough_without_its_metadata(tmp_path, storage, pattern):
    path = bag(tmp_path, storage=storage)
    (path / 'metadata.yaml').unlink()
    assert np.array_equal(images_of(path), IMAGES)
    assert np.array_equal(images_of(next(path.glob(pattern))), IMAGES)


def test_one_of_several_topics_must_be_chosen(tmp_path):
    path = bag(tmp_path, {'/left': 'rgb8', '/left/compressed': 'jpeg'})
    assert np.array_equal(images_of(path, 'left'), IMAGES[..., ::-1])
    assert np.abs(images_of(path, '/left/compressed').astype(int) - IMAGES).mean() < 6
    for topic, cause in ((None, 'several image topics'), ('/right', 'no images on /right')):
        with pytest.raises(ValueError, match=f'{cause}.*/left, /left/compressed'):
            BagReader(path, topic)


def test_a_bad_image_is_skipped_and_reported(tmp_path, caplog):
    path = bag(tmp_path, images=[IMAGES[0], IMAGES[1, ..., 0], IMAGES[2]])
    assert np.array_equal(images_of(path), IMAGES[[0, 2]])
    assert 'skipped 1 of the images on /image' in caplog.text


def test_a_topic_with_no_usable_image_names_the_cause(tmp_path):
    with pytest.raises(ValueError, match="no image on /image can be read: the encoding 'h264'"):
        images_of(bag(tmp_path, {'/image': 'h264'}))


@pytest.mark.parametrize('name', ['broken.mcap', 'broken.db3'])
def test_a_broken_bag_is_named(tmp_path, name):
    (tmp_path / name).write_bytes(b'not a bag' * 50)
    with pytest.raises(ValueError, match=f'cannot read the bag .*{name}'):
        BagReader(tmp_path / name)
