"""A clip with known truth, for the demo, the tests and the benchmarks.

A flower moves and changes size in front of a panning temple. Both photographs ship with
scikit-learn, under CC BY 2.0; its `datasets/images/README.txt` credits their authors.
"""

from collections.abc import Iterator
from importlib.util import find_spec
import math
from pathlib import Path

import cv2
import numpy as np

from sparse_tracker_ros.geometry import Box
from sparse_tracker_ros.media.image_series import read_image

PERIOD = 240  # Frames after which the motion repeats, so a clip of this length loops smoothly.
_PAN_PIXELS = 40
_SWAY_PIXELS = (170, 70)
_ZOOM = 0.2


class SyntheticClip:
    """BGR frames, made on demand, each with the target's true box. Sizes are (width, height).

    The target starts at the centre. Where the frame has room, its motion in pixels is the same
    at every frame size.
    """

    def __init__(
        self,
        frame_size: tuple[int, int] = (640, 480),
        target_size: tuple[int, int] = (96, 96),
        length: int = PERIOD,
    ) -> None:
        frame, target = np.array(frame_size), np.array(target_size)
        if (target < 2).any() or (target > frame).any():
            raise ValueError(f'a target is from (2, 2) to the frame, {frame_size}: {target_size} '
                             'does not fit')
        self.frame_size = frame_size
        self.target_size = target_size
        self._length = length
        self._zoom = min(_ZOOM, (frame / target).min() - 1)
        self._sway = np.minimum(_SWAY_PIXELS, (frame - target * (1 + self._zoom)) / 2)
        self._scene = _mirror_tiled(photograph('china.jpg'), *(frame + 2 * _PAN_PIXELS))
        self._flower = _cut_out(photograph('flower.jpg'), target_size)

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[tuple[np.ndarray, Box]]:
        return ((self.frame(index), self.box(index)) for index in range(self._length))

    def box(self, index: int) -> Box:
        """Return where the target is in frame `index`, which may lie past the clip's end."""
        size = np.multiply(self.target_size, 1 + self._zoom * _wave(index, cycles=1))
        offset = self._sway * (_wave(index, cycles=1), _wave(index, cycles=2))
        corner = (self.frame_size - size) / 2 + offset
        return Box(*corner.tolist(), *size.tolist())

    def frame(self, index: int) -> np.ndarray:
        """Return a new image of frame `index`, which may lie past the clip's end."""
        width, height = self.frame_size
        pan = round(_PAN_PIXELS * (1 - _wave(index, cycles=1)))
        image = self._scene[_PAN_PIXELS:_PAN_PIXELS + height, pan:pan + width].copy()
        _paste(self._flower, image, self.box(index))
        return image


def _wave(index: int, cycles: int) -> float:
    return math.sin(2 * math.pi * cycles * (index % PERIOD) / PERIOD)


def photograph(name: str) -> np.ndarray:
    """Return china.jpg or flower.jpg, as BGR."""
    library = find_spec('sklearn')  # Importing it would take a second.
    if library is None or library.origin is None:
        raise ModuleNotFoundError('the synthetic clip needs scikit-learn')
    return read_image(Path(library.origin).parent / 'datasets' / 'images' / name)


def _mirror_tiled(image: np.ndarray, width: int, height: int) -> np.ndarray:
    """Return the photograph, centred and at its own scale, cropped or mirrored to a size."""
    left, top = (width - image.shape[1]) // 2, (height - image.shape[0]) // 2
    shift = np.array([[1.0, 0, left], [0, 1, top]])
    return cv2.warpAffine(image, shift, (int(width), int(height)), borderMode=cv2.BORDER_REFLECT)


def _cut_out(image: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Return the flower as BGRA: it is red where the leaves behind it are not."""
    red = ((image[..., 2] > image[..., 1]) & (image[..., 2] > 110)).astype(np.uint8)
    outlines, _ = cv2.findContours(red, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    outline = max(outlines, key=cv2.contourArea)
    alpha = cv2.fillPoly(np.zeros_like(red), [outline], 255)
    x, y, width, height = cv2.boundingRect(outline)
    flower = np.dstack([image, alpha])[y:y + height, x:x + width]
    return cv2.resize(flower, size, interpolation=cv2.INTER_AREA)


def _paste(sprite: np.ndarray, image: np.ndarray, box: Box) -> None:
    """Blend a BGRA sprite into `image` so that it fills `box`, to a fraction of a pixel."""
    left, top = int(box.x), int(box.y)
    region = image[top:math.ceil(box.y + box.height), left:math.ceil(box.x + box.width)]
    scale = box.width / sprite.shape[1]
    to_centres = (scale - 1) / 2  # OpenCV maps pixel centres, and a box gives edges.
    placement = np.array(
        [[scale, 0, box.x - left + to_centres], [0, scale, box.y - top + to_centres]]
    )
    placed = cv2.warpAffine(sprite, placement, region.shape[1::-1])
    alpha = placed[..., 3].astype(np.float32) / 255
    region[:] = cv2.blendLinear(placed[..., :3], region, alpha, 1 - alpha)
