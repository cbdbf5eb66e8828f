import json
import os
from pathlib import Path
import resource
import shutil
import subprocess
import sys

from otb_folders import small_clip, write_mot, write_sequence
import pytest

from sparse_tracker_ros.media.video import VideoReader, VideoWriter

BOX = '--box 62,42,36,36'


@pytest.fixture
def inputs(tmp_path):
    """Fill the folder with inputs, and return a function that reads them all."""
    images = [image for image, _ in small_clip(3)]
    for name in ('One', 'Two'):
        write_sequence(tmp_path / 'set' / name, 3)
    hall = write_mot(tmp_path / 'Hall', images, [(n, 1, 63, 43, 36, 36) for n in (1, 2, 3)])
    (hall / 'follow.csv').write_text('1,1,3,3\n')
    with VideoWriter(tmp_path / 'film' / 'video.avi') as writer:
        for image in images:
            writer.write(image)
    for name in ('groundtruth.csv', 'mine.txt'):
        shutil.copy(tmp_path / 'set' / 'One' / 'groundtruth_rect.txt', tmp_path / 'film' / name)
    for name in ('set/One/out_of_view.txt', 'weights/vit.onnx', 'set/One/img/1_depth.png'):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text('0,0,0')
    (tmp_path / 'plots').mkdir()
    (tmp_path / 'soft.csv').symlink_to('film/groundtruth.csv')
    (tmp_path / 'linked.avi').symlink_to('film/video.avi')
    os.link(tmp_path / 'film' / 'video.avi', tmp_path / 'hard.avi')
    os.link(tmp_path / 'set' / 'Two' / 'img' / '2.bmp', tmp_path / 'plots' / 'error_One.png')
    os.link(hall / 'gt' / 'gt.txt', tmp_path / 'plots' / 'stray_fused_Hall.1_seed0.png')
    return lambda: {file: file.read_bytes() for file in tmp_path.rglob('*') if file.is_file()}


@pytest.mark.parametrize('line', [
    'track film -o film/groundtruth.csv', 'track film/video.avi -o film/groundtruth.csv',
    'track film -o soft.csv', 'track linked.avi -o film/groundtruth.csv',
    'track film -o film/mine.txt', 'track film --video hard.avi',
    'track film -o a.avi --video a.avi',
    'track film -o new/../film/groundtruth.csv', 'track film --video new/../film/video.avi',
    'track set/One/img -o set/One/groundtruth_rect.txt',
    'track set/One -o set/One/out_of_view.txt',
    'track set/One -o set/One/img/1_depth.png', 'track Hall -o Hall/gt/gt.txt',
    'track Hall -o Hall/seqinfo.ini', 'evaluate Hall --json Hall/follow.csv',
    'evaluate set --targets One --json set/Two/groundtruth_rect.txt',
    'evaluate set --targets One --plots plots', 'evaluate Hall --plots plots',
    'evaluate film --plots film', 'evaluate set --plots set/One/img',
    'evaluate film --json hard.avi', 'evaluate film --json out/precision.png --plots out',
    'benchmark film --tracker fused --weights weights --json weights/vit.onnx',
])
def test_no_output_replaces_an_input(command, inputs, line):
    before = inputs()
    code, _, err = command(f'{line} {BOX}' if line.startswith('track') else line)
    assert code == 1
    assert any(cause in err for cause in ('already an input', 'holds labels', 'taken for frames'))
    assert inputs() == before


@pytest.mark.parametrize('source', ['bag', 'bag/bag.mcap'])
def test_a_bag_keeps_its_metadata(command, tmp_path, source):
    bag_writing = pytest.importorskip('benchmarks.bag_writing', reason='needs rosbags')
    bag_writing.write_bag(tmp_path / 'bag', [small_clip(1).frame(0)], {'/camera': 'bgr8'})
    assert 'already an input' in command(f'track {source} {BOX} -o bag/metadata.yaml')[2]


def test_earlier_results_beside_the_source_are_replaced(command, inputs):
    for line in [f'track film/video.avi {BOX} -o film/boxes.csv --video film/seen.mp4',
                 'evaluate set/Two --json set/Two/scores.json --plots set/Two'] * 2:
        assert command(line)[0] == 0


@pytest.mark.parametrize('line', [
    f'track clips/Short {BOX} -o full.csv', f'track clips/Short {BOX} --video full.mp4',
    'evaluate clips/Short --json full.json', 'evaluate clips/Short --plots .',
])
def test_a_full_disk_is_an_error_that_names_the_file(command, tmp_path, line):
    for name in ('full.csv', 'full.mp4', 'full.json', 'precision.png'):
        (tmp_path / name).symlink_to('/dev/full')
    code, _, err = command(line)
    assert code == 1
    assert 'cannot write' in err
    assert ('precision.png' if '--plots' in line else line.split()[-1]) in err


@pytest.mark.parametrize('name, is_playable', [('seen.mp4', False), ('seen.avi', True)])
def test_a_video_that_stops_being_written_is_reported(tmp_path, name, is_playable):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(OSError, match=rf'cannot write .*{name}: only \d+ of its 100 frames'):
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, limits[1]))
        try:
            with VideoWriter(tmp_path / name) as writer:
                for image, _ in small_clip(100):
                    writer.write(image)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (tmp_path / name).exists() == is_playable


def test_a_failed_standard_output_is_one_line_and_exit_code_1(clips):
    with open('/dev/full', 'w') as full:
        done = subprocess.run(
            [sys.executable, '-m', 'sparse_tracker_ros', 'track', clips / 'Short', *BOX.split()],
            stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (
        1, 'sparse_tracker: error: cannot write standard output: No space left on device\n')


def test_names_that_are_not_utf_8_are_read_and_written(command, tmp_path):
    name = os.fsdecode(b'caf\xe9')
    write_sequence(tmp_path / 'plain', 3).rename(tmp_path / name)
    assert command(f'track {name} {BOX} -o {name}.csv --video {name}.mp4')[0] == 0
    assert len(list(VideoReader(f'{name}.mp4'))) == 3
    assert command(f'evaluate {name} --targets {name} --json {name}.json --plots {name}s')[0] == 0
    assert list(json.loads(Path(f'{name}.json').read_text())['trackers']['fused']['targets']) == [
        r'caf\xe9']
    assert r'caf\xe9.avi does not exist' in command(f'track {name}.avi {BOX}')[2]
    bag_writing = pytest.importorskip('benchmarks.bag_writing', reason='needs rosbags')
    for storage in ('MCAP', 'SQLITE3'):
        bag = bag_writing.write_bag(tmp_path / storage, [small_clip(1).frame(0)] * 2,
                                    {'/camera': 'bgr8'}, storage).rename(name + storage)
        assert command(f'track {bag} {BOX}')[1].count('tracking') == 2
