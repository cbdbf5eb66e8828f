"""Pixels from image messages, for live topics and bags alike.

A message is any object with the fields of `sensor_msgs/Image` or `sensor_msgs/CompressedImage`.
One that cannot be decoded raises ValueError with the cause.
"""

import struct
from typing import Any, NamedTuple

import cv2
import numpy as np

from sparse_tracker_ros.geometry import MAX_IMAGE_SIDE
from sparse_tracker_ros.kernels.rvl import unpack_rvl
from sparse_tracker_ros.spatial.surfaces import DepthImage

MAX_PIXELS = 40_000_000
# Drivers may round a buffer up to a memory page. More than that means a wrong size or encoding.
MAX_SPARE_BYTES = 4096


class Layout(NamedTuple):
    """How an encoding stores its pixels."""

    channels: int
    dtype: str = 'u1'
    to_bgr: int | None = None  # OpenCV's conversion code
    chroma_rows: float = 0.0  # Rows of chroma below the luma plane, for each of its rows
    block: tuple[int, int] = (1, 1)  # The columns and rows of pixels that share one colour


# OpenCV names a Bayer pattern from its second row and column, and ROS from its first.
_BAYER = {'rggb': cv2.COLOR_BayerBG2BGR, 'bggr': cv2.COLOR_BayerRG2BGR,
          'gbrg': cv2.COLOR_BayerGR2BGR, 'grbg': cv2.COLOR_BayerGB2BGR}
_COLOURS = {'mono': (1, None), 'bgr': (3, None), 'rgb': (3, cv2.COLOR_RGB2BGR),
            'bgra': (4, cv2.COLOR_BGRA2BGR), 'rgba': (4, cv2.COLOR_RGBA2BGR),
            **{f'bayer_{pattern}': (1, code) for pattern, code in _BAYER.items()}}
LAYOUTS = {
    **{f'{name}{bits}': Layout(channels, f'u{bits // 8}', code)
       for name, (channels, code) in _COLOURS.items() for bits in (8, 16)},
    'uyvy': Layout(2, to_bgr=cv2.COLOR_YUV2BGR_UYVY, block=(2, 1)),
    'yuyv': Layout(2, to_bgr=cv2.COLOR_YUV2BGR_YUYV, block=(2, 1)),
    'nv12': Layout(1, to_bgr=cv2.COLOR_YUV2BGR_NV12, chroma_rows=0.5, block=(2, 2)),
    'nv21': Layout(1, to_bgr=cv2.COLOR_YUV2BGR_NV21, chroma_rows=0.5, block=(2, 2)),
    'nv24': Layout(1, chroma_rows=2.0),
}
_ALIASES = {'yuv422': 'uyvy', 'yuv422_yuy2': 'yuyv', '8uc1': 'mono8', '8uc3': 'bgr8',
            '8uc4': 'bgra8', '16uc1': 'mono16', '16uc3': 'bgr16', '16uc4': 'bgra16'}

# BT.601 video range, as OpenCV decodes the other YUV encodings. It has no code for NV24.
_YUV_GAINS = np.array([[1.164, 2.018, 0.0], [1.164, -0.391, -0.813], [1.164, 0.0, 1.596]])
_YUV_TO_BGR = np.column_stack([_YUV_GAINS, -_YUV_GAINS @ (16, 128, 128)])

_DEPTH_FORMS = {'mono16': (Layout(1, 'u2'), 0.001), '32fc1': (Layout(1, 'f4'), 1.0)}
# compressedDepth begins with an enum, and the gain and offset of its inverse depth.
_DEPTH_HEADER = struct.Struct('<iff')
_RVL_HEADER = struct.Struct('<II')

_PNG_SIGNATURE = b'\x89PNG\r\n\x1a\n'
_JPEG_FRAME_MARKERS = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}


class ImageDecoder:
    """Decodes one camera's messages. It remembers how it stretches 16-bit pixels to 8."""

    def __init__(self) -> None:
        self._stretch = SteadyStretch()

    def decode(self, message: Any) -> np.ndarray:
        """Return uint8 pixels, grey (rows, columns) or BGR. They may share the message's data."""
        if _is_compressed(message):
            pixels, to_bgr = _decompress(message)
        else:
            layout = _image_layout(message)
            pixels, to_bgr = _samples(message, layout), layout.to_bgr
            if layout is LAYOUTS['nv24']:
                return _nv24_to_bgr(pixels, message)
        if pixels.dtype == np.uint16:
            pixels = self._stretch.apply(pixels)
        return np.ascontiguousarray(pixels) if to_bgr is None else cv2.cvtColor(pixels, to_bgr)


class SteadyStretch:
    """Maps the part of the 16-bit range that a camera uses to 0..255, without flicker."""

    EASING = 0.03  # The share of the way that the window moves toward each frame's own
    MIN_SPAN = 64.0  # Keeps the noise of a covered lens from looking like a scene
    SAMPLES_A_SIDE = 96

    def __init__(self) -> None:
        self._window = np.zeros(2)

    def apply(self, pixels: np.ndarray) -> np.ndarray:
        """Return the next uint16 frame as uint8."""
        # Odd strides visit every colour of a Bayer mosaic.
        down, across = (side // self.SAMPLES_A_SIDE | 1 for side in pixels.shape[:2])
        samples = np.sort(np.atleast_3d(pixels)[::down, ::across, :3], axis=None, kind='stable')
        wanted = self._window_for(samples)
        first, last = np.searchsorted(samples, self._window)
        # A jump in gain or offset, such as a thermal camera's recalibration, is followed at once.
        if last - first < samples.size / 2 or np.ptp(self._window) > 16 * np.ptp(wanted):
            self._window = wanted
        self._window += self.EASING * (wanted - self._window)
        low, high = self._window
        gain = 255 / (high - low)
        return cv2.addWeighted(pixels, gain, pixels, 0, -low * gain, dtype=cv2.CV_8U)

    def _window_for(self, ordered: np.ndarray) -> np.ndarray:
        """Span the samples, but let no dead pixel or small hot object flatten the rest."""
        ranks = np.array([0.0005, 0.03, 0.97, 0.9995]) * ordered.size
        least, low, high, most = ordered[ranks.astype(int)].astype(float)
        reach = high - low
        low, high = max(least, low - reach), min(most, high + reach)
        margin = max(self.MIN_SPAN - (high - low), 0.0) / 2
        return np.array([low - margin, high + margin])


def decode_depth(message: Any) -> DepthImage:
    """Return a depth `Image` or a compressedDepth message, whose encoding gives its unit."""
    layout, metres_per_unit = _depth_form(message)
    if not _is_compressed(message):
        return DepthImage(_samples(message, layout), metres_per_unit)
    samples = _decompress_depth(message)
    if layout.dtype == 'u2':
        return DepthImage(samples, metres_per_unit)
    _, gain, offset = _DEPTH_HEADER.unpack_from(message.data)
    with np.errstate(all='ignore'):
        return DepthImage(np.where(samples, gain / (samples.astype('f4') - offset), np.nan), 1.0)


def checked_depth_size(message: Any) -> tuple[int, int]:
    """Return a depth image's width and height, after every check that needs no decoding."""
    layout, _ = _depth_form(message)
    if not _is_compressed(message):
        _checked_step(message, layout)
        return message.width, message.height
    code = bytes(message.data)[_DEPTH_HEADER.size:]
    if code.startswith(_PNG_SIGNATURE):
        return _compressed_size(code)
    if 'rvl' not in message.format.lower() or len(code) < _RVL_HEADER.size:
        raise ValueError('the data is not compressedDepth, which is 12 bytes and then PNG or RVL')
    width, height = _RVL_HEADER.unpack_from(code)
    _check_limits(width, height)
    return width, height


def warm_up_depth() -> None:
    """Compile or load the RVL kernel now, so that no later call stalls."""
    unpack_rvl(np.zeros(1, np.uint32), np.zeros(1, np.uint16))


def checked_size(message: Any) -> tuple[int, int]:
    """Return an image's width and height, after every check that needs no decoding."""
    if _is_compressed(message):
        return _compressed_size(bytes(message.data))
    _checked_step(message, _image_layout(message))
    return message.width, message.height


def needs_no_conversion(message: Any) -> bool:
    """Say whether a message's bytes are already packed 8-bit grey or BGR pixels."""
    return (not _is_compressed(message) and message.encoding in ('mono8', 'bgr8')
            and not message.is_bigendian
            and message.step == message.width * LAYOUTS[message.encoding].channels)


def _is_compressed(message: Any) -> bool:
    return hasattr(message, 'format')


def _encoding(text: str) -> str:
    name = text.strip().lower()
    return _ALIASES.get(name, name)


def _image_layout(message: Any) -> Layout:
    layout = LAYOUTS.get(_encoding(message.encoding))
    if layout is None:
        raise ValueError(f'the encoding {message.encoding[:40]!r} is not supported: send mono, '
                         'rgb, bgr, rgba, bgra or Bayer at 8 or 16 bits, uyvy, yuyv, nv12, nv21 '
                         'or nv24')
    return layout


def _depth_form(message: Any) -> tuple[Layout, float]:
    """Return how depth is stored, and the metres in its unit."""
    name = message.format.partition(';')[0] if _is_compressed(message) else message.encoding
    if _encoding(name) not in _DEPTH_FORMS:
        raise ValueError(f'the depth encoding {name[:40]!r} is not supported: '
                         'send 16UC1 (millimetres) or 32FC1 (metres)')
    return _DEPTH_FORMS[_encoding(name)]


def _check_limits(width: int, height: int) -> None:
    if width * height < 2:  # OpenCV 4.5 cannot convert a lone pixel.
        raise ValueError(f'the image is empty or a single pixel ({width}x{height})')
    if max(width, height) > MAX_IMAGE_SIDE or width * height > MAX_PIXELS:
        raise ValueError(f'the image is {width}x{height}, past the limit of {MAX_IMAGE_SIDE} '
                         f'pixels a side and {MAX_PIXELS // 10**6} megapixels')


def _checked_step(message: Any, layout: Layout) -> int:
    """Return the bytes from one row to the next, once sure that the data holds every row."""
    width, height, step, size = message.width, message.height, message.step, len(message.data)
    _check_limits(width, height)
    shown = f'{width}x{height} {message.encoding}'
    if width % layout.block[0] or height % layout.block[1]:
        raise ValueError(f'a {shown} image is not whole blocks of '
                         '{}x{} pixels'.format(*layout.block))
    row_bytes = width * layout.channels * np.dtype(layout.dtype).itemsize
    rows = int(height * (1 + layout.chroma_rows))
    # Some drivers leave `step` at 0, or count it in pixels, or count the chroma plane in.
    if step * height <= size == row_bytes * rows:
        return row_bytes
    if step < row_bytes:
        raise ValueError(f'a step of {step} bytes is too short for a row of a {shown} image')
    if not step * rows <= size <= step * rows + MAX_SPARE_BYTES:
        fault = 'truncated' if size < step * rows else 'too long'
        raise ValueError(f'the data is {fault}: {size} bytes, where a {shown} image with a step '
                         f'of {step} has {step * rows}')
    return step


def _samples(message: Any, layout: Layout) -> np.ndarray:
    """Return the rows, chroma included, without their padding and in native byte order."""
    step = _checked_step(message, layout)
    dtype = np.dtype(('>' if message.is_bigendian else '<') + layout.dtype)
    shape = int(message.height * (1 + layout.chroma_rows)), message.width, layout.channels
    strides = step, layout.channels * dtype.itemsize, dtype.itemsize
    samples: np.ndarray = np.ndarray(shape, dtype, message.data, strides=strides)
    samples = np.require(samples, layout.dtype, 'A')
    return samples[:, :, 0] if layout.channels == 1 else samples


def _nv24_to_bgr(rows: np.ndarray, message: Any) -> np.ndarray:
    # A chroma row is twice as long as a luma row, padding included.
    height, width, step = message.height, message.width, _checked_step(message, LAYOUTS['nv24'])
    chroma: np.ndarray = np.ndarray(
        (height, width, 2), np.uint8, message.data, height * step, (2 * step, 2, 1))
    return cv2.transform(np.dstack([rows[:height], chroma]), _YUV_TO_BGR)


def _decompress(message: Any) -> tuple[np.ndarray, int | None]:
    """Return a JPEG's or PNG's pixels, and the conversion that they still need."""
    checked_size(message)
    pixels = _decode_file(message.data)
    # image_transport names the camera's encoding before a semicolon. Its PNG keeps a Bayer
    # mosaic, and its JPEG is true grey, which it marks as mono8.
    source, _, stored = message.format.lower().partition(';')
    source = _encoding(source)
    if (pixels.ndim == 2 and source.startswith('bayer') and source in LAYOUTS
            and 'mono' not in stored):
        return pixels, LAYOUTS[source].to_bgr
    return pixels, cv2.COLOR_BGRA2BGR if pixels.shape[2:] == (4,) else None


def _decompress_depth(message: Any) -> np.ndarray:
    width, height = checked_depth_size(message)
    code = bytes(message.data)[_DEPTH_HEADER.size:]
    if code.startswith(_PNG_SIGNATURE):
        samples = _decode_file(code)
        if samples.dtype != np.uint16 or samples.ndim != 2:
            raise ValueError('the PNG is not 16-bit grey, so it holds no depth')
        return samples
    words = np.frombuffer(code, '<u4', (len(code) - _RVL_HEADER.size) // 4, _RVL_HEADER.size)
    samples = np.zeros((height, width), np.uint16)
    if not unpack_rvl(words.astype(np.uint32), samples.ravel()):
        raise ValueError('the RVL data is corrupt or truncated')
    return samples


def _decode_file(data: Any) -> np.ndarray:
    try:
        pixels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    except cv2.error:
        pixels = None
    if pixels is None:
        raise ValueError('the compressed data is corrupt')
    return pixels


def _compressed_size(data: bytes) -> tuple[int, int]:
    """Read the size from the header, since a small file can unpack to gigabytes."""
    try:
        if data.startswith(_PNG_SIGNATURE):
            width, height = struct.unpack_from('>II', data, 16)
            is_whole = _png_end(data) <= len(data)
        elif data.startswith(b'\xff\xd8'):
            header = _jpeg_frame_header(data)
            height, width = struct.unpack_from('>HH', data, header + 5)
            is_whole = data.rfind(b'\xff\xd9') > header
        else:
            raise ValueError('the compressed data is neither JPEG nor PNG')
    except struct.error:
        is_whole = False
    # OpenCV would fill the missing part of a JPEG with grey.
    if not is_whole:
        raise ValueError(f'the compressed data is truncated at {len(data)} bytes')
    _check_limits(width, height)
    return width, height


def _png_end(data: bytes) -> int:
    """Step through the chunks, since OpenCV allocates whatever length one of them claims."""
    position, kind = len(_PNG_SIGNATURE), b''
    while kind != b'IEND':
        length, kind = struct.unpack_from('>I4s', data, position)
        position += 12 + length
    return position


def _jpeg_frame_header(data: bytes) -> int:
    """Return where the segment with the size starts, stepping over any thumbnail's."""
    position = 2
    for _ in range(1000):  # Real files have a few dozen segments at most.
        lead, marker, length = struct.unpack_from('>BBH', data, position)
        # Markers below 0xC0, and 0xD0 to 0xDA, have no length or no place before the size.
        if lead != 0xFF or marker < 0xC0 or 0xD0 <= marker <= 0xDA:
            break
        if marker in _JPEG_FRAME_MARKERS:
            return position
        position += 1 if marker == 0xFF else 2 + length
    raise ValueError('the compressed data is corrupt: its JPEG header gives no size')
