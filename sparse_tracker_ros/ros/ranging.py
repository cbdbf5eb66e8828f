"""Decides which surface in the box is the target, frame after frame, or that none is.

The target's depth is continuous, and what cuts in front of it is not. After a gap, the change in
the box's size says where the target should be by now.
"""

import math
from typing import NamedTuple

from sparse_tracker_ros.encodings import DepthImage
from sparse_tracker_ros.geometry import Box
from sparse_tracker_ros.ros.surfaces import Surface, find_surfaces

MAX_SPEED = 3.0  # Metres a second along z, beyond what the box's size shows
MAX_UNBROKEN_SECONDS = 0.25
DEPTH_NOISE = 0.03
SIZE_NOISE = 0.2
MIN_VISIBLE_SHARE = 0.15
MIN_SUBJECT_SHARE = 0.4
MAX_CONTAINED_SPILL = 0.1
MIN_BACKDROP_SPILL = 0.5
OCCLUDER_MEMORY_SECONDS = 1.0
ADOPT_AFTER_SECONDS = 1.0


class _Measurement(NamedTuple):
    depth: float
    angular_size: float
    time: float


class Ranger:
    """Measures one target's depth. Make a new one for each target."""

    def __init__(self) -> None:
        self._time = 0.0
        self._last: _Measurement | None = None
        self._occluders: list[float] = []
        self._occluders_seen_at = -math.inf
        self._only_behind_since = math.inf

    def measure(self, depth: DepthImage, box: Box, angular_size: float, elapsed: float) -> float:
        """Return the target's depth in metres, or raise ValueError saying why there is none.

        `box` is in depth pixels, `angular_size` is its mean side over the focal length, and
        `elapsed` is the time since the last call.
        """
        self._time += elapsed
        # A near target is deep for its range, and must not fall apart into slices.
        surfaces = find_surfaces(depth, box, blur=0.01 + 0.02 * min(angular_size, 1.0))
        if self._last is None:
            target = _subject(surfaces)
        else:
            target = self._recognise(surfaces, self._last, angular_size)
            target = self._outlasts_doubt(surfaces, self._last, target)
        if target is not None:
            self._last = _Measurement(target.depth, angular_size, self._time)
        if self._last is None:
            raise ValueError('the box holds several depths, and none is clearly the target')
        self._note_occluders(surfaces, self._last)
        if target is None:
            raise ValueError(f'the target, last measured at {self._last.depth:.2f} m, is not in '
                             'the depth image: something is in front of it, or the box is off it')
        return target.depth

    def _recognise(self, surfaces: list[Surface], last: _Measurement,
                   angular_size: float) -> Surface | None:
        """Return the surface that can be the one measured last."""
        gap = self._time - last.time
        by_size = last.depth * last.angular_size / angular_size
        visible = [surface for surface in surfaces if surface.share >= MIN_VISIBLE_SHARE
                   and not self._is_occluder(surface, last)]
        if not visible:
            return None
        closest = min(visible, key=lambda surface: _apart(surface.depth, last.depth))
        if gap <= MAX_UNBROKEN_SECONDS:
            slack = DEPTH_NOISE * last.depth + MAX_SPEED * gap
            near, far = sorted((last.depth, by_size))
            return closest if near - slack <= closest.depth <= far + slack else None
        # After a gap, only a target that has stood still is known from a glimpse.
        has_stood = _apart(closest.depth, last.depth) <= DEPTH_NOISE
        for candidate in (closest if has_stood else None, _subject(surfaces)):
            if candidate in visible and _apart(candidate.depth, by_size) <= SIZE_NOISE:
                return candidate
        return None

    def _is_occluder(self, surface: Surface, last: _Measurement) -> bool:
        """Say whether a surface is better explained by one that was seen in front."""
        moved = _apart(surface.depth, last.depth)
        return (self._time - self._occluders_seen_at <= OCCLUDER_MEMORY_SECONDS
                and moved > DEPTH_NOISE
                and any(_apart(surface.depth, occluder) < min(moved, SIZE_NOISE)
                        for occluder in self._occluders))

    def _note_occluders(self, surfaces: list[Surface], last: _Measurement) -> None:
        self._occluders = [surface.depth for surface in surfaces
                           if surface.depth < last.depth * (1 - DEPTH_NOISE)]
        self._occluders_seen_at = self._time

    def _outlasts_doubt(self, surfaces: list[Surface], last: _Measurement,
                        recognised: Surface | None) -> Surface | None:
        """Take an object that has long had the box to itself, if it is farther than expected.

        It cannot be an occluder. The target left unseen, or the first measurement was not of it.
        """
        subject = None if recognised else _subject(surfaces)
        if subject is None or subject.depth < last.depth or subject.spill > MIN_BACKDROP_SPILL:
            self._only_behind_since = math.inf
            return recognised
        self._only_behind_since = min(self._only_behind_since, self._time)
        return subject if self._time - self._only_behind_since >= ADOPT_AFTER_SECONDS else None


def _subject(surfaces: list[Surface]) -> Surface | None:
    """Return the surface that the box was drawn around, going by this frame alone."""
    main = max(surfaces, key=lambda surface: surface.share, default=None)
    if main is None or main.share < MIN_SUBJECT_SHARE:
        return None
    if main.spill <= MAX_CONTAINED_SPILL:
        return main
    rivals = [surface for surface in surfaces
              if surface is not main and surface.share >= MIN_VISIBLE_SHARE]
    contained = [surface for surface in rivals if surface.spill <= MAX_CONTAINED_SPILL]
    if any(surface.depth > main.depth for surface in contained):
        return None  # The main surface comes from outside the box, and hides something.
    if main.spill > MIN_BACKDROP_SPILL and any(surface.depth < main.depth for surface in rivals):
        # A thin target against a wall, unless it too comes from outside the box.
        return contained[0] if len(contained) == 1 else None
    return main


def _apart(first: float, second: float) -> float:
    return abs(math.log(first / second))
