from contextlib import suppress
import struct
from types import SimpleNamespace

import cv2
from encoded_images import (
    ENCODINGS,
    GREY,
    compressed,
    compressed_depth,
    encoded,
    mosaic,
    raw_fields,
)
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
import numpy as np
import pytest

from sparse_tracker_ros.media.encodings import (
    ImageDecoder,
    checked_depth_size,
    checked_size,
    decode_depth,
)

# Smooth, so that shared chroma and mosaics lose little, and different in every channel.
_rows, _columns = np.mgrid[:48, :64]
PICTURE = np.dstack([_columns * 4, _rows * 5, 255 - _columns * 2 - _rows * 2]).astype(np.uint8)
THERMAL = (7000 + np.random.default_rng(0).integers(0, 200, (120, 160))).astype(np.uint16)


def decode(message):
    return ImageDecoder().decode(message)


def error(pixels, expected):
    assert pixels.shape == expected.shape
    return np.abs(pixels.astype(int) - expected).mean()


def changed(message, **fields):
    return SimpleNamespace(**{**vars(message), **fields})


@pytest.mark.parametrize('encoding', ENCODINGS)
def test_every_encoding_gives_the_picture_whatever_its_padding_and_byte_order(encoding):
    expected = cv2.cvtColor(PICTURE, cv2.COLOR_BGR2GRAY) if encoding in GREY else PICTURE
    if '16' in encoding:
        expected = cv2.normalize(expected, None, 0, 255, cv2.NORM_MINMAX)
    packed = decode(encoded(PICTURE, encoding))
    assert error(packed, expected) < 4
    for padding in (0, 1, 7, 64):
        for big_endian in (False, True):
            message = encoded(PICTURE, encoding, padding=padding, big_endian=big_endian)
            pixels = decode(message)
            assert checked_size(message) == (64, 48)
            assert pixels.dtype == np.uint8 and pixels.flags.c_contiguous
            np.testing.assert_array_equal(pixels, packed)


@pytest.mark.parametrize('encoding, fields', [
    ('bgr8', {'step': 0}), ('bgr8', {'step': 64}), ('nv12', {'step': 96}), ('nv24', {'step': 192}),
    ('rgb8', {'encoding': 'RGB8 '}),
])
def test_unambiguous_slips_of_drivers_are_read(encoding, fields):
    message = encoded(PICTURE, encoding)
    np.testing.assert_array_equal(decode(changed(message, **fields)), decode(message))


@pytest.mark.parametrize('message', [
    compressed(PICTURE, 'jpeg'),
    compressed(PICTURE, 'png'),
    compressed(cv2.cvtColor(PICTURE, cv2.COLOR_BGR2BGRA), 'png'),
    compressed(PICTURE.astype(np.uint16) + 9000, 'png'),
    compressed(mosaic(PICTURE, 'grbg'), 'png', source='bayer_grbg8'),
], ids=['jpeg', 'png', 'alpha', '16-bit', 'bayer'])
def test_compressed_images_give_the_picture(message):
    assert checked_size(message) == (64, 48)
    assert error(decode(message), PICTURE) < 3
    assert error(decode(changed(message, data=message.data + bytes(99))), PICTURE) < 3


@pytest.mark.parametrize('source', ['bayer_rggb8', 'bayer_gbrg16'])
def test_a_bayer_cameras_jpeg_is_grey_already(source):
    grey = cv2.cvtColor(PICTURE, cv2.COLOR_BGR2GRAY)
    message = changed(compressed(grey, 'jpeg'), format=f'{source}; jpeg compressed mono8')
    assert error(decode(message), grey) < 1


def test_a_thumbnail_hides_neither_the_size_nor_a_missing_end():
    thumbnail, whole = compressed(PICTURE[:8, :8], 'jpeg').data, compressed(PICTURE, 'jpeg')
    segment = b'\xff\xe1' + struct.pack('>H', len(thumbnail) + 2) + thumbnail
    data = whole.data[:2] + segment + whole.data[2:]
    assert checked_size(changed(whole, data=data)) == (64, 48)
    with pytest.raises(ValueError, match='truncated'):
        checked_size(changed(whole, data=data[:-50]))


def claiming_size(suffix, side):
    message = compressed(PICTURE, suffix)
    sides = {'png': ('>II', 64, 48), 'jpeg': ('>HH', 48, 64)}[suffix]
    claim = struct.pack(sides[0], side, side)
    return changed(message, data=message.data.replace(struct.pack(*sides), claim, 1))


@pytest.mark.parametrize('message, cause', [
    (changed(encoded(PICTURE, 'bgr8'), data=bytes(100)), 'truncated: 100 bytes'),
    (changed(encoded(PICTURE, 'nv12'), data=bytes(64 * 48)), 'truncated'),
    (changed(encoded(PICTURE, 'bgr8'), encoding='mono8', step=64), 'too long'),
    (changed(encoded(PICTURE, 'bgr8', padding=4), step=10), 'step of 10'),
    (changed(encoded(PICTURE, 'bgr8'), encoding='h264'), "'h264' is not supported"),
    (changed(encoded(PICTURE, 'bgr8'), width=0), 'empty'),
    (encoded(PICTURE[:1, :1], 'rgb8'), 'single pixel'),
    (changed(encoded(PICTURE, 'yuyv'), width=63), 'blocks of 2x1'),
    (changed(encoded(PICTURE, 'bgr8'), width=9000), '9000x48, past the limit'),
    (claiming_size('png', 8000), '8000x8000, past the limit'),
    (claiming_size('jpeg', 30000), '30000x30000, past the limit'),
    (SimpleNamespace(format='jpeg', data=compressed(PICTURE, 'jpeg').data[:-99]), 'truncated'),
    (SimpleNamespace(format='png', data=compressed(PICTURE, 'png').data[:-99]), 'truncated'),
    (SimpleNamespace(format='png', data=compressed(PICTURE, 'png').data.replace(
        b'\0\0\0\x0dIHDR', b'\xff\0\0\x0dIHDR')), 'truncated'),
    (SimpleNamespace(format='jpeg', data=b''), 'neither JPEG nor PNG'),
])
def test_bad_messages_are_refused_before_decoding(message, cause):
    for read in (checked_size, decode):
        with pytest.raises(ValueError, match=cause):
            read(message)


def test_dead_pixels_and_a_hot_spot_leave_the_contrast():
    scene = THERMAL.copy()
    scene[::25, ::25], scene[:15, :15] = 0, 60000
    assert decode(raw_fields('mono16', scene)).std() > 20


def test_a_warm_object_entering_does_not_make_the_scene_flicker():
    decoder, entered = ImageDecoder(), THERMAL.copy()
    entered[:, :30] += 400
    means = [decoder.decode(raw_fields('mono16', scene))[:, 30:].mean()
             for scene in [THERMAL] + [entered] * 100]
    assert np.abs(np.diff(means)).max() < 10
    assert means[-1] < 60


def test_a_jump_in_offset_or_gain_is_followed_at_once():
    decoder = ImageDecoder()
    first = decoder.decode(raw_fields('mono16', THERMAL))
    for scene in (THERMAL + 3000, (THERMAL - 7000) * 300, THERMAL):
        assert error(decoder.decode(raw_fields('mono16', scene)), first) < 1


def test_a_covered_lens_stays_flat():
    assert decode(raw_fields('mono16', THERMAL // 70)).std() < 5


@pytest.mark.parametrize('encoding, value', [
    ('16UC1', np.uint16(2500)), ('mono16', np.uint16(2500)), ('32FC1', np.float32(2.5))])
@pytest.mark.parametrize('big_endian', [False, True])
def test_depth_takes_its_unit_from_the_encoding(encoding, value, big_endian):
    message = raw_fields(encoding, np.full((6, 8), value), padding=3, big_endian=big_endian)
    depth = decode_depth(message)
    np.testing.assert_allclose(depth.samples * depth.metres_per_unit, np.full((6, 8), 2.5))


@pytest.mark.parametrize('codec', ['png', 'rvl'])
@given(arrays(np.uint16, (5, 7), elements=st.just(0) | st.integers(0, 65535)))
def test_compressed_millimetres_are_lossless(codec, samples):
    message = compressed_depth(samples, codec)
    depth = decode_depth(message)
    np.testing.assert_array_equal(depth.samples, samples)
    assert (checked_depth_size(message), depth.metres_per_unit) == ((7, 5), 0.001)


@pytest.mark.parametrize('codec, suffix', [('png', ' png'), ('png', ''), ('rvl', ' rvl')])
def test_compressed_metres_are_inverse_depth_with_holes(codec, suffix):
    metres = np.array([[0.3, 2.0, np.nan], [5.0, 9.5, 1.0]], np.float32)
    message = changed(compressed_depth(metres, codec), format=f'32FC1; compressedDepth{suffix}')
    np.testing.assert_allclose(decode_depth(message).metres(), metres, rtol=0.001)


def test_rvl_is_read_in_the_order_of_its_nibbles():
    # Two holes, three readings (+2000, +1, -2), one hole and no more readings
    data = struct.pack('<iffIIII', 0, 0, 0, 3, 2, 0x238CE723, 0x10000000)
    message = SimpleNamespace(format='16UC1; compressedDepth rvl', data=data)
    assert decode_depth(message).samples.tolist() == [[0, 0, 2000], [2001, 1999, 0]]


@pytest.mark.parametrize('message, cause', [
    (compressed(THERMAL, 'png', '16UC1'), 'not compressedDepth'),
    (compressed_depth(PICTURE[..., 0], 'png'), 'not 16-bit grey'),
    (changed(compressed_depth(THERMAL, 'png'), format='rgb8; compressedDepth'), 'not supported'),
    *((changed(whole, data=whole.data[:-99]), 'truncated')
      for whole in [compressed_depth(THERMAL, 'png'), compressed_depth(THERMAL, 'rvl')]),
    (SimpleNamespace(format='16UC1; compressedDepth rvl', data=b'\xff' * 40), 'past the limit'),
])
def test_bad_compressed_depth_is_refused_with_the_cause(message, cause):
    with pytest.raises(ValueError, match=cause):
        decode_depth(message)


@settings(max_examples=200)
@given(st.binary(max_size=40))
def test_any_rvl_code_decodes_or_is_refused(code):
    data = struct.pack('<iffII', 0, 0, 0, 3, 2) + code
    with suppress(ValueError):
        depth = decode_depth(SimpleNamespace(format='32FC1; compressedDepth rvl', data=data))
        assert depth.metres().shape == (2, 3)


def test_a_picture_is_not_taken_for_depth():
    with pytest.raises(ValueError, match='16UC1 .* or 32FC1'):
        decode_depth(encoded(PICTURE, 'mono8'))


def decodes_or_refuses(message):
    with suppress(ValueError):
        pixels = decode(message)
        assert pixels.dtype == np.uint8 and pixels.shape[2:] in ((), (3,))
        assert pixels.shape[1::-1] == checked_size(message)


@settings(max_examples=300)
@given(st.sampled_from(ENCODINGS), st.integers(0, 6), st.integers(0, 6), st.integers(0, 50),
       st.booleans(), st.binary(max_size=8), st.integers(0, 100))
def test_any_raw_message_decodes_or_is_refused(encoding, width, height, step, order, bits, count):
    decodes_or_refuses(SimpleNamespace(encoding=encoding, width=width, height=height, step=step,
                                       is_bigendian=order, data=bits * count))


@settings(max_examples=150)
@given(st.sampled_from(['jpeg', 'png']), st.integers(0, 700), st.binary(max_size=4),
       st.integers(0, 4))
def test_any_damaged_file_decodes_or_is_refused(suffix, position, patch, removed):
    whole = compressed(PICTURE, suffix)
    decodes_or_refuses(
        changed(whole, data=whole.data[:position] + patch + whole.data[position + removed:]))
