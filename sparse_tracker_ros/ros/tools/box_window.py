"""A window that shows images and lets the user drag a box on them."""

import os
import re
import sys

import cv2
import numpy as np

from sparse_tracker_ros.geometry import Box

TITLE = 'Drag a box around the target (Esc to quit)'
_LARGEST_SIDE = 1280
_COLOUR = (0, 220, 255)
_QUIT_KEYS = (27, ord('q'))


def has_windows() -> bool:
    return not re.search(r'GUI:\s+NONE', cv2.getBuildInformation())


def require_windows() -> None:
    """Raise ValueError unless a window can open; without a display, OpenCV would abort."""
    if not has_windows():
        raise ValueError(
            'this OpenCV is headless. Replace opencv-python-headless with opencv-python (pip) or '
            'python3-opencv (apt), or give the box as --box x,y,width,height')
    if sys.platform == 'linux' and not (os.getenv('DISPLAY') or os.getenv('WAYLAND_DISPLAY')):
        raise ValueError(
            'there is no display. Use a desktop, or give the box as --box x,y,width,height')


class BoxWindow:
    """Opens at the first image. Boxes are in the image's pixels, however the window is sized."""

    def __init__(self) -> None:
        self.is_closed = False
        self._is_open = False
        self._anchor: tuple[int, int] | None = None
        self._pointer = (0, 0)
        self._dragged: Box | None = None

    def show(self, image: np.ndarray) -> Box | None:
        """Show an image for a moment, and return the box if a drag ended during it."""
        if not self._is_open:
            self._open(*image.shape[1::-1])
        if self._anchor is not None:
            thickness = max(2, image.shape[1] // 320)
            image = cv2.rectangle(image.copy(), self._anchor, self._pointer, _COLOUR, thickness)
        cv2.imshow(TITLE, image)
        self.is_closed = cv2.waitKey(15) & 0xFF in _QUIT_KEYS or not _window_exists()
        dragged, self._dragged = self._dragged, None
        return dragged

    def _open(self, width: int, height: int) -> None:
        cv2.namedWindow(TITLE, cv2.WINDOW_NORMAL | cv2.WINDOW_GUI_NORMAL)
        zoom = min(1, _LARGEST_SIDE / max(width, height))
        cv2.resizeWindow(TITLE, round(width * zoom), round(height * zoom))
        cv2.setMouseCallback(TITLE, self._on_mouse)
        self._is_open = True

    def _on_mouse(self, event: int, x: int, y: int, *_: object) -> None:
        self._pointer = (x, y)
        if event == cv2.EVENT_LBUTTONDOWN:
            self._anchor = (x, y)
        elif event == cv2.EVENT_LBUTTONUP and self._anchor is not None:
            (from_x, from_y), self._anchor = self._anchor, None
            self._dragged = Box(min(x, from_x), min(y, from_y), abs(x - from_x), abs(y - from_y))


def _window_exists() -> bool:
    # GTK has no WND_PROP_VISIBLE. Of a closed window, it answers -1 and Qt raises.
    try:
        return cv2.getWindowProperty(TITLE, cv2.WND_PROP_AUTOSIZE) >= 0
    except cv2.error:
        return False
