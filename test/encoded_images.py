"""The fields of image messages as cameras fill them, written without the code under test."""

from itertools import groupby
import struct
from types import SimpleNamespace

import cv2
import numpy as np

BAYER = [f'bayer_{pattern}' for pattern in ('rggb', 'bggr', 'gbrg', 'grbg')]
ENCODINGS = [
    *(f'{name}{bits}' for name in ['mono', 'rgb', 'bgr', 'rgba', 'bgra', *BAYER]
      for bits in (8, 16)),
    'yuv422', 'uyvy', 'yuv422_yuy2', 'yuyv', 'nv12', 'nv21', 'nv24', '8UC1', '8UC3', '16UC1',
]
GREY = ('mono8', 'mono16', '8UC1', '16UC1')


def raw_fields(encoding, *planes, padding=0, big_endian=False):
    """Pack planes of samples. A second plane's rows are padded in proportion to their length."""
    data = b''
    for plane in planes:
        ordered = plane.astype(plane.dtype.newbyteorder('>' if big_endian else '<'), order='C')
        rows = ordered.reshape(len(plane), -1).view(np.uint8)
        spare = padding * plane[0].nbytes // planes[0][0].nbytes
        data += np.pad(rows, ((0, 0), (0, spare)), constant_values=0xAB).tobytes()
    height, width = planes[0].shape[:2]
    return SimpleNamespace(height=height, width=width, encoding=encoding, data=data,
                           is_bigendian=int(big_endian), step=planes[0][0].nbytes + padding)


def encoded(bgr, encoding, **packing):
    """Encode a BGR picture. 16-bit pixels fill a sliver of their range, as a thermal camera's."""
    planes = _planes(bgr, encoding)
    if '16' in encoding:
        planes = [7000 + 2 * planes[0].astype(np.uint16)]
    return raw_fields(encoding, *planes, **packing)


def compressed(pixels, suffix, source='bgr8'):
    return SimpleNamespace(format=f'{source}; {suffix} compressed',
                           data=cv2.imencode(f'.{suffix}', pixels)[1].tobytes())


def mosaic(bgr, pattern):
    samples = np.empty(bgr.shape[:2], np.uint8)
    for index, colour in enumerate(pattern):
        cell = np.s_[index // 2::2, index % 2::2]
        samples[cell] = bgr[cell][..., 'bgr'.index(colour)]
    return samples


def _planes(bgr, encoding):
    if encoding in GREY:
        return [cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY)]
    if encoding.startswith('bayer'):
        return [mosaic(bgr, encoding[6:10])]
    order = 'bgr' if encoding == '8UC3' else encoding.rstrip('168')
    if set(order) <= set('bgra'):
        return [cv2.cvtColor(bgr, cv2.COLOR_BGR2BGRA)[..., ['bgra'.index(c) for c in order]]]
    bt601 = np.array([[25, 129, 66], [112, -74, -38], [-18, -94, 112]]) / 256
    yuv = np.round(bgr @ bt601.T + (16, 128, 128)).astype(np.uint8)
    luma, chroma = yuv[..., 0], yuv[..., 1:]
    if encoding.startswith('nv'):
        return [luma, {'nv24': chroma, 'nv12': chroma[::2, ::2],
                       'nv21': chroma[::2, ::2, ::-1]}[encoding]]
    shared = chroma[:, ::2].reshape(luma.shape)
    return [np.dstack([shared, luma] if encoding in ('uyvy', 'yuv422') else [luma, shared])]


def compressed_depth(depth, codec):
    """Pack uint16 millimetres or float32 metres as compressedDepth does by default."""
    gain, offset, encoding = 0.0, 0.0, '16UC1'
    if depth.dtype == np.float32:
        gain, offset, encoding = 10100.0, -1009.0, '32FC1'
        depth = np.where(depth < 10, gain / depth + offset, 0).astype(np.uint16)
    code = (cv2.imencode('.png', depth)[1].tobytes() if codec == 'png'
            else struct.pack('<II', *depth.shape[::-1]) + _rvl(depth.ravel().tolist()))
    return SimpleNamespace(format=f'{encoding}; compressedDepth {codec}',
                           data=struct.pack('<iff', 0, gain, offset) + code)


def _rvl(samples):
    runs = [list(run) for _, run in groupby(samples, bool)]
    runs = [[]] * bool(samples[0]) + runs + [[]] * (not samples[-1])
    numbers, last = [], 0
    for run in runs:
        numbers.append(len(run))
        for reading in filter(None, run):
            numbers.append(2 * abs(reading - last) - (reading < last))
            last = reading
    nibbles = ''
    for number in numbers:
        top, *lower = f'{number:o}'
        nibbles += ''.join(f'{int(digit) + 8:x}' for digit in reversed(lower)) + top
    return np.frombuffer(bytes.fromhex(nibbles + '0' * (-len(nibbles) % 8)), '>u4').astype(
        '<u4').tobytes()
