"""The long-term test's ways of taking a target out of a real clip."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np

# A true box leaves out limbs and hair, so this share of its width and height goes too, each side.
_MARGIN = np.array([0.25, 0.1])


@dataclass(frozen=True)
class Stage:
    """What a scenario works with.

    Attributes:
        images: The clip's frames, which a scenario may draw on.
        boxes: The true box in each.
        exit_frames: The number of frames in which the target is still partly there.
        other_scene: Frames of another clip, at this one's size.
        texture: A photograph.
    """

    images: Iterator[np.ndarray]
    boxes: np.ndarray
    exit_frames: int
    other_scene: Iterator[np.ndarray]
    texture: np.ndarray
    size: tuple[int, int]
    random: np.random.Generator

    @property
    def edges(self) -> np.ndarray:
        """The left, top, right and bottom of each box with its margin, in whole pixels."""
        corner, size = self.boxes[:, :2], self.boxes[:, 2:]
        return np.hstack([np.floor(corner - _MARGIN * size),
                          np.ceil(corner + (1 + _MARGIN) * size)]).astype(int)

    @property
    def progress(self) -> np.ndarray:
        """How far the target has gone in each frame; 1 once it is absent."""
        return np.minimum(np.arange(1, len(self.boxes) + 1) / (self.exit_frames + 1), 1)


def paste(canvas: np.ndarray, patch: np.ndarray, left: int, top: int) -> np.ndarray:
    """Draw the part of `patch` that falls on `canvas`, and return the canvas."""
    x, y = max(left, 0), max(top, 0)
    region = canvas[y:max(top + patch.shape[0], 0), x:max(left + patch.shape[1], 0)]
    region[:] = patch[y - top:, x - left:][:region.shape[0], :region.shape[1]]
    return canvas


def cover(stage: Stage) -> Iterator[np.ndarray]:
    """Put a hand over the lens: a dim, flickering glow under sensor noise."""
    width, height = stage.size
    glow = stage.random.uniform(6, 36, (3, 4, 1)) * (0.6, 0.7, 1.0)
    noise = stage.random.integers(0, 7, (2, height + 32, width + 32, 3), np.uint8).sum(
        axis=0, dtype=np.uint8)
    for _ in stage.boxes:
        light = (glow * stage.random.uniform(0.9, 1.1)).astype(np.uint8)
        x, y = stage.random.integers(0, 32, 2)
        yield cv2.add(cv2.resize(light, stage.size), noise[y:y + height, x:x + width])


def cut(stage: Stage) -> Iterator[np.ndarray]:
    """Cut to another scene."""
    for _, image in zip(stage.boxes, stage.other_scene):
        yield image


def pan(stage: Stage) -> Iterator[np.ndarray]:
    """Swing the camera sideways until the target is out of view and another scene comes in."""
    width, edges = stage.size[0], stage.edges[stage.exit_frames:]
    shift = min(-edges[:, 2].max(), width - edges[:, 0].min(), key=abs)
    beside = next(stage.other_scene)
    for progress, image in zip(stage.progress, stage.images):
        left = round(progress * shift)
        yield paste(np.roll(beside, left, axis=1), image, left, 0)


def occlude(stage: Stage) -> Iterator[np.ndarray]:
    """Slide a textured board over the target from the left, wide enough for its whole path."""
    edges = stage.edges
    (left, top), (right, bottom) = edges[:, :2].min(axis=0), edges[:, 2:].max(axis=0)
    board = cv2.resize(stage.texture, (int(right - left), int(bottom - top)),
                       interpolation=cv2.INTER_AREA)
    fronts = np.maximum.accumulate(edges[:, 0] + stage.progress * (edges[:, 2] - edges[:, 0]))
    for front, image in zip(fronts, stage.images):
        yield paste(image, board, round(front) - board.shape[1], top)


def erase(stage: Stage) -> Iterator[np.ndarray]:
    """Wipe out the target alone with the colours around it, so that look-alikes stay in view."""
    hole = np.pad(np.ones((12, 12), np.uint8), 2)
    for (left, top, right, bottom), progress, image in zip(
            stage.edges.tolist(), stage.progress, stage.images):
        width, height = right - left, bottom - top
        around = cv2.getRectSubPix(image, (width * 4 // 3, height * 4 // 3),
                                   ((left + right - 1) / 2, (top + bottom - 1) / 2))
        # Painting a thumbnail costs the same for a target of any size.
        thumbnail = cv2.resize(around, hole.shape, interpolation=cv2.INTER_AREA)
        fill = cv2.inpaint(thumbnail, hole, 2, cv2.INPAINT_TELEA)[2:-2, 2:-2]
        yield paste(image, cv2.resize(fill, (width, height))[:, :round(progress * width)],
                    left, top)


# Each scenario, and the number of frames that the target takes to go.
SCENARIOS: dict[str, tuple[Callable[[Stage], Iterator[np.ndarray]], int]] = {
    'cover': (cover, 0),
    'cut': (cut, 0),
    'pan': (pan, 8),
    'occluder': (occlude, 8),
    'look-alike': (erase, 8),
}
