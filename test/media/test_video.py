import os
import struct

import cv2
import numpy as np
from otb_folders import write_images
import pytest

from sparse_tracker_ros.media.video import VideoReader, VideoWriter


def flat(level, size=(48, 64)):
    return np.full((*size, 3), level, np.uint8)


def levels(reader):
    return [frame.image.mean() for frame in reader]


@pytest.mark.parametrize('name', ['clip.mp4', 'clip.AVI', 'new/é 12:30.mkv', '100%d.mp4',
                                  os.fsdecode(b'caf\xe9/\xe9.mp4')])
def test_a_written_video_reads_back_with_its_times(tmp_path, name):
    with VideoWriter(tmp_path / name, rate=12.5) as writer:
        for level in (40, 100, 160):
            writer.write(flat(level))
        writer.write(flat(220, size=(96, 128)))
    reader = VideoReader(tmp_path / name)
    assert (reader.rate, reader.frame_count, reader.is_live) == (12.5, 4, False)
    assert levels(reader) == pytest.approx([40, 100, 160, 220], abs=6)
    assert [frame.time for frame in reader] == pytest.approx([0, 0.08, 0.16, 0.24])


@pytest.mark.parametrize('turns', range(4))
def test_a_phone_video_is_turned_as_a_player_shows_it(tmp_path, turns):
    image = flat(0)
    image[:16, :16] = 255
    with VideoWriter(tmp_path / 'phone.mp4') as writer:
        writer.write(image)
    content = bytearray((tmp_path / 'phone.mp4').read_bytes())
    # The track's matrix, for this many quarter turns clockwise.
    cos, sin = [(1, 0), (0, 1), (-1, 0), (0, -1)][turns]
    struct.pack_into('>5i', content, content.index(b'tkhd') + 44,
                     *(65536 * value for value in (cos, sin, 0, -sin, cos)))
    (tmp_path / 'phone.mp4').write_bytes(content)
    (frame,) = VideoReader(tmp_path / 'phone.mp4')
    assert np.array_equal(frame.image > 128, np.rot90(image, -turns) > 128)


def test_images_sort_naturally_and_other_files_are_left_out(tmp_path):
    for level, name in enumerate(['frame1.png', 'Frame2.PNG', 'frame10.png']):
        cv2.imwrite(str(tmp_path / name), flat(level))
    (tmp_path / '._frame1.png').write_text('resource fork')
    (tmp_path / 'notes.txt').write_text('notes')
    assert levels(VideoReader(tmp_path)) == [0, 1, 2]


def test_a_folder_may_hold_its_frames_in_img_or_in_one_video(tmp_path):
    write_images(tmp_path / 'a' / 'img', [flat(7)] * 2)
    with VideoWriter(write_images(tmp_path / 'b', [flat(0)]) / 'video.avi') as writer:
        for _ in range(3):
            writer.write(flat(90))
    assert levels(VideoReader(tmp_path / 'a')) == [7, 7]
    assert levels(VideoReader(tmp_path / 'b')) == pytest.approx([90] * 3, abs=4)


def test_thermal_images_keep_their_contrast(tmp_path):
    cv2.imwrite(str(tmp_path / '1.png'), np.tile(np.arange(7000, 7200, dtype=np.uint16), (50, 1)))
    (frame,) = VideoReader(tmp_path)
    assert frame.image.dtype == np.uint8
    assert np.ptp(frame.image) > 240


@pytest.mark.parametrize('name, cause', [
    ('missing.mp4', 'does not exist'), ('empty', 'holds no images'),
    ('broken.mp4', 'not a video'), ('boxes.txt', 'not a video'),
    ('images', r'2\.png is not an'),
])
def test_an_unreadable_source_is_named(tmp_path, name, cause):
    (tmp_path / 'empty').mkdir()
    (tmp_path / 'boxes.txt').write_text('70,51,107,87\n' * 600)
    (tmp_path / 'broken.mp4').write_bytes(b'not a video')
    (write_images(tmp_path / 'images', [flat(0)]) / '2.png').write_bytes(b'not an image')
    with pytest.raises(ValueError, match=cause):
        list(VideoReader(tmp_path / name))


def test_a_video_that_cannot_be_written_is_refused(tmp_path):
    with pytest.raises(ValueError, match='must end in'):
        VideoWriter(tmp_path / 'clip.gif')
    (tmp_path / 'folder.mp4').mkdir()
    with pytest.raises(ValueError, match='cannot write'):
        VideoWriter(tmp_path / 'folder.mp4').write(flat(0))
