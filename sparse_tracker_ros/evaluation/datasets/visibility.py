"""The fixed list of frames in which a target is plainly visible.

A frame is plainly visible if its true box lies within the image and `OBSCURED` does not list it.
Blur, a turn or a change of light is no excuse. No tracker's output plays any part.
"""

from __future__ import annotations

import numpy as np

# Frames of OTB targets, from 0 and inclusive, in which about a quarter or more of the target is
# hidden or washed out. Model-labelled, from contact sheets of the true boxes. A target is known
# by its name and its length, since another clip may share the name.
OBSCURED = {
    ('Basketball', 725): [(10, 25)],
    ('Bird1', 408): [(113, 187), (278, 290)],
    ('Box', 1161): [(285, 322), (445, 495)],
    ('CarScale', 252): [(156, 172)],
    ('Coke', 291): [(32, 44), (68, 73), (182, 194), (251, 272)],
    ('David3', 252): [(22, 31), (78, 89), (181, 190), (238, 243)],
    ('FaceOcc1', 892): [(25, 145), (175, 235), (275, 325), (345, 385), (435, 595), (615, 785),
                        (815, 891)],
    ('FaceOcc2', 812): [(128, 185), (255, 282), (392, 512), (680, 740)],
    ('Freeman1', 326): [(292, 308)],
    ('Girl', 500): [(422, 468)],
    ('Human4', 667): [(124, 137), (333, 352), (598, 666)],
    ('Human5', 713): [(700, 712)],
    ('Ironman', 166): [(33, 37), (98, 102)],
    ('Jogging.1', 307): [(64, 81)],
    ('Jogging.2', 307): [(43, 62)],
    ('Lemming', 1336): [(300, 382)],
    ('Soccer', 392): [(92, 215), (350, 391)],
    ('Suv', 945): [(25, 55), (502, 568), (665, 688), (772, 795)],
    ('Tiger1', 349): [(28, 36), (53, 62), (93, 112), (128, 137), (143, 147), (163, 167),
                      (198, 212), (228, 232), (243, 257), (288, 292), (303, 307), (313, 317),
                      (333, 348)],
    ('Woman', 597): [(105, 152), (195, 232), (365, 397)],
}

# Labels often overhang the image by a pixel or two.
_OVERHANG = 2


def within_image(boxes: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Return whether each box lies in an image of `size` (width, height); False for NaN."""
    return np.all((boxes[:, :2] >= -_OVERHANG)
                  & (boxes[:, :2] + boxes[:, 2:] <= np.add(size, _OVERHANG)), axis=1)


def obscured_frames(name: str, length: int) -> tuple[tuple[int, int], ...]:
    """Return the listed stretches of a target that has `length` frames."""
    return tuple(OBSCURED.get((name, length), ()))


def plainly_visible(truth: np.ndarray, size: tuple[int, int],
                    obscured: tuple[tuple[int, int], ...]) -> np.ndarray:
    """Return whether the target is plainly visible in each frame of its clip."""
    visible = within_image(truth, size)
    for first, last in obscured:
        visible[first:last + 1] = False
    return visible
