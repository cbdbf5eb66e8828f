from contextlib import closing
import shutil
import sqlite3
import struct

from hypothesis import given
from hypothesis import strategies as st
import numpy as np
import pytest

from sparse_tracker_ros.media.bags.reader import BagReader, is_bag

bag_writing = pytest.importorskip('benchmarks.bag_writing', reason='needs rosbags')
cut_files = pytest.importorskip('sparse_tracker_ros.media.bags.cut_files', reason='needs rosbags')

# Noise, so that a share of the file is that share of the images however it is compressed.
IMAGES = np.random.default_rng(0).integers(1, 256, (60, 100, 120, 3), np.uint8)
KINDS = [('MCAP', None), ('MCAP', 'STORAGE'), ('MCAP', 'MESSAGE'), ('MCAP', 'FILE'),
         ('SQLITE3', None), ('SQLITE3', 'MESSAGE'), ('SQLITE3', 'FILE')]


@pytest.fixture(scope='module')
def whole(tmp_path_factory):
    """The data file of a bag of each kind."""
    return {kind: next(bag_writing.write_bag(tmp_path_factory.mktemp('bags') / 'bag', IMAGES,
                                             {'/image': 'bgr8'}, *kind).glob('bag*'))
            for kind in KINDS}


def numbers_in(path):
    """Return which images are read, having checked every pixel."""
    assert is_bag(path)
    frames = list(BagReader(path))
    numbers = [round((frame.time - bag_writing.FIRST_STAMP) * 30) for frame in frames]
    assert np.array_equal([frame.image for frame in frames], IMAGES[numbers])
    return numbers


def saved(file, folder, content):
    (folder / file.name).write_bytes(content)
    return folder / file.name


@pytest.mark.parametrize('kind', KINDS, ids=str)
@pytest.mark.parametrize('share, zeros', [(0.2, 0), (0.55, 50_000), (0.97, 0)])
def test_a_cut_bag_gives_what_came_before_the_cut(whole, tmp_path, caplog, kind, share, zeros):
    content = whole[kind].read_bytes()
    content = content[:int(share * len(content))] + bytes(zeros)
    file = saved(whole[kind], tmp_path, content)
    numbers = numbers_in(tmp_path)
    assert numbers == list(range(len(numbers)))
    # A compressed block that is cut, of up to 128 KB, holds up to four images.
    assert len(numbers) >= 60 * share - (6 if kind[1] in ('STORAGE', 'FILE') else 2)
    assert 'is cut short or damaged' in caplog.text
    assert (list(tmp_path.iterdir()), file.read_bytes()) == ([file], content)


@given(st.floats(0.05, 1))
def test_every_whole_image_in_an_mcap_file_is_read(whole, tmp_path_factory, share):
    content = whole['MCAP', None].read_bytes()
    content = content[:int(share * len(content))]
    file = saved(whole['MCAP', None], tmp_path_factory.getbasetemp(), content)
    assert numbers_in(file) == [number for number, image in enumerate(IMAGES)
                                if image.tobytes()[-64:] in content]


def test_lz4_chunks_are_recovered_too(whole, tmp_path):
    content = whole['MCAP', None].read_bytes()
    chunk = 8 + 9 + struct.unpack_from('<Q', content, 9)[0]
    while content[chunk] != 0x06:
        chunk += 9 + struct.unpack_from('<Q', content, chunk + 1)[0]
    records = content[chunk + 49:][:struct.unpack_from('<Q', content, chunk + 41)[0]]
    packed = cut_files.lz4.frame.compress(records)
    body = content[chunk + 9:chunk + 37] + struct.pack('<I3sQ', 3, b'lz4', len(packed)) + packed
    cut = content[:chunk] + struct.pack('<BQ', 0x06, len(body)) + body[:400_000]
    assert numbers_in(saved(whole['MCAP', None], tmp_path, cut)) == list(range(11))


def test_sqlite_rows_are_found_though_the_pages_that_lead_to_them_are_gone(whole, tmp_path):
    content = bytearray(whole['SQLITE3', None].read_bytes())
    interior = [at for at in range(4096, len(content), 4096) if content[at] == 0x05]
    for at in interior:
        content[at:at + 4096] = bytes(4096)
    assert interior
    assert numbers_in(saved(whole['SQLITE3', None], tmp_path, content)) == list(range(60))


@pytest.mark.parametrize('journal', ['WAL', 'MEMORY'])
def test_the_files_of_a_recorder_that_never_closed_them_give_every_image(whole, tmp_path, journal):
    live = shutil.copy(whole['SQLITE3', None], tmp_path / 'live.db3')
    with closing(sqlite3.connect(live, isolation_level=None)) as database:
        later = database.execute('SELECT * FROM messages WHERE id > 20').fetchall()
        database.executescript('DELETE FROM messages WHERE id > 20; VACUUM; '
                               f'PRAGMA journal_mode={journal}')
        header = live.read_bytes()[:100]
        database.executemany('INSERT INTO messages VALUES (?, ?, ?, ?)', later)
        (tmp_path / 'bag').mkdir()
        for file in tmp_path.glob('live.db3*'):
            content = file.read_bytes()
            saved(file, tmp_path / 'bag', header + content[100:] if file == live else content)
    before = {file: file.read_bytes() for file in (tmp_path / 'bag').iterdir()}
    assert numbers_in(tmp_path / 'bag') == list(range(60))
    assert {file: file.read_bytes() for file in (tmp_path / 'bag').iterdir()} == before


def test_damage_behind_a_whole_index_costs_only_its_chunk(whole, tmp_path):
    content = bytearray(whole['MCAP', 'STORAGE'].read_bytes())
    first = content.index(cut_files.ZSTD_MAGIC)
    content[first:first + 4] = b'lost'
    numbers = numbers_in(saved(whole['MCAP', 'STORAGE'], tmp_path, content))
    assert numbers == list(range(30, 60))


@pytest.mark.parametrize('kind', KINDS, ids=str)
@pytest.mark.parametrize('metadata', [None, b'rosbag2_bagfile_information:\n  ver\xff\0'])
def test_the_metadata_is_not_needed(whole, tmp_path, caplog, kind, metadata):
    file = saved(whole[kind], tmp_path, whole[kind].read_bytes())
    if metadata is not None:
        (tmp_path / 'metadata.yaml').write_bytes(metadata)
    assert numbers_in(file if metadata is None else tmp_path) == list(range(60))
    assert caplog.text == ''


def test_a_split_bag_is_read_in_order_and_each_part_once(whole, tmp_path, caplog):
    packed, plain = whole['MCAP', 'FILE'].read_bytes(), whole['MCAP', None].read_bytes()
    for name, content in {'walk_9.mcap.zstd': packed, 'walk_10.mcap': plain[:200_000],
                          'walk_10.mcap.zstd': packed[:100], 'copy.mcap': plain}.items():
        (tmp_path / name).write_bytes(content)
    with pytest.raises(ValueError, match=r'several recordings \(copy, walk\)'):
        BagReader(tmp_path)
    (tmp_path / 'metadata.yaml').write_text(
        '  relative_file_paths:\n    - walk_8.mcap.zstd\n    - walk/walk_9.mcap.zstd\n')
    assert numbers_in(tmp_path) == [*range(60), *range(5)]
    assert 'lacks walk_8.mcap;' in caplog.text
