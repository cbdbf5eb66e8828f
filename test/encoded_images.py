"""The fields of image messages as cameras fill them, written without the code under test."""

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
