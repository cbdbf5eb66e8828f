"""The fixed list of frames in which a target is plainly visible.

A frame is plainly visible if its true box lies within the image and `OBSCURED` does not list it.
Blur, a turn or a change of light is no excuse. No tracker's output plays any part.
"""

from __future__ import annotations

import numpy as np

# Frames of OTB targets, from 0 and inclusive, in which about a quarter or more of the target is
# hidden or washed out. Model-labelled, from contact sheets of the true boxes.
OBSCURED = {
    'Basketball': [(10, 25)],
    'Bird1': [(113, 187), (278, 290)],
    'Box': [(285, 322), (445, 495)],
    'CarScale': [(156, 172)],
    'Coke': [(32, 44), (68, 73), (182, 194), (251, 272)],
    'David3': [(22, 31), (78, 89), (181, 190), (238, 243)],
    'FaceOcc1': [(25, 145), (175, 235), (275, 325), (345, 385), (435, 595), (615, 785),
                 (815, 891)],
    'FaceOcc2': [(128, 185), (255, 282), (392, 512), (680, 740)],
    'Freeman1': [(292, 308)],
    'Girl': [(422, 468)],
    'Human4': [(124, 137), (333, 352), (598, 666)],
    'Human5': [(700, 712)],
    'Ironman': [(33, 37), (98, 102)],
    'Jogging.1': [(64, 81)],
    'Jogging.2': [(43, 62)],
    'Lemming': [(300, 382)],
    'Soccer': [(92, 215), (350, 391)],
    'Suv': [(25, 55), (502, 568), (665, 688), (772, 795)],
    'Tiger1': [(28, 36), (53, 62), (93, 112), (128, 137), (143, 147), (163, 167), (198, 212),
               (228, 232), (243, 257), (288, 292), (303, 307), (313, 317), (333, 348)],
    'Woman': [(105, 152), (195, 232), (365, 397)],
}

# Labels often overhang the image by a pixel or two.
_OVERHANG = 2


def within_image(boxes: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Return whether each box lies in an image of `size` (width, height); False for NaN."""
    return np.all((boxes[:, :2] >= -_OVERHANG)
                  & (boxes[:, :2] + boxes[:, 2:] <= np.add(size, _OVERHANG)), axis=1)


def plainly_visible(name: str, truth: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Return whether the target called `name` is plainly visible in each frame of its clip."""
    visible = within_image(truth, size)
    for first, last in OBSCURED.get(name, []):
        visible[first:last + 1] = False
    return visible
