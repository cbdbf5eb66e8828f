"""Decides which surface in the box is the target, frame after frame, or that none is.

The target's depth is continuous, and what cuts in front of it is not. After a gap, the change in
the box's size says where the target should be by now. In doubt, there is no range.
"""

import math
from typing import NamedTuple

from sparse_tracker_ros.geometry import Box
from sparse_tracker_ros.spatial.surfaces import DepthImage, Surface, find_surfaces

MAX_SPEED = 3.0  # Metres a second along z, beyond what the box's size shows
MAX_UNBROKEN_SECONDS = 0.25
OCCLUDER_MEMORY_SECONDS = 1.0
ADOPT_AFTER_SECONDS = 1.0
# Shares of the range
DEPTH_NOISE = 0.03
SIZE_NOISE = 0.2
# Shares of the box
MIN_GLIMPSE_SHARE = 0.05
MIN_VISIBLE_SHARE = 0.15
MIN_SUBJECT_SHARE = 0.4
# Shares of the ring around the box
MAX_CONTAINED_SPILL = 0.1
MAX_SPILL_GROWTH = 0.15
MIN_BACKDROP_SPILL = 0.5


class _Expectation(NamedTuple):
    """What the last measurement says of this frame."""

    last: Surface
    gap: float  # Seconds since
    depth_by_size: float

    @property
    def is_unbroken(self) -> bool:
        return self.gap <= MAX_UNBROKEN_SECONDS

    def moved(self, surface: Surface) -> float:
        return _apart(surface.depth, self.last.depth)

    def is_in_reach(self, surface: Surface, size_noise: float = SIZE_NOISE) -> bool:
        if not self.is_unbroken:
            return _apart(surface.depth, self.depth_by_size) <= size_noise
        slack = DEPTH_NOISE * self.last.depth + MAX_SPEED * self.gap
        near, far = sorted((self.last.depth, self.depth_by_size))
        return near - slack <= surface.depth <= far + slack


class Ranger:
    """Measures one target's depth. Make a new one for each target."""

    def __init__(self) -> None:
        self._last: Surface | None = None
        self._last_size = 0.0
        self._gap = 0.0
        self._occluders: list[float] = []
        self._occluders_age = 0.0
        self._doubted_for = 0.0

    def measure(self, depth: DepthImage, box: Box, angular_size: float, elapsed: float) -> float:
        """Return the target's depth in metres, or raise ValueError saying why there is none.

        `box` is in depth pixels, `angular_size` is its mean side over the focal length, and
        `elapsed` is the time since the last call.
        """
        self._gap += elapsed
        self._occluders_age += elapsed
        # A near target is deep for its range, and must not fall apart into slices.
        surfaces = find_surfaces(depth, box, blur=0.01 + 0.02 * min(angular_size, 1.0))
        if self._last is None:
            target = _subject(surfaces)
            if target is None:
                raise ValueError('the box holds several depths, and none is clearly the target')
        else:
            expected = _Expectation(
                self._last, self._gap, self._last.depth * self._last_size / angular_size)
            target = (self._recognise(surfaces, expected)
                      or self._outlasts_doubt(surfaces, expected, elapsed))
            if target is None:
                # What may be the target coming back into view must not be marked for good.
                self._note_occluders(self._last, [
                    surface for surface in surfaces if self._is_occluder(surface, expected)
                    or not expected.is_in_reach(surface, size_noise=2 * SIZE_NOISE)])
                raise ValueError(
                    f'the target, last measured at {self._last.depth:.2f} m, is not in the depth '
                    'image: something is in front of it, or the box is off it')
        self._last, self._last_size = target, angular_size
        self._gap = self._doubted_for = 0.0
        self._note_occluders(target, surfaces)
        return target.depth

    def _recognise(self, surfaces: list[Surface], expected: _Expectation) -> Surface | None:
        """Return the surface that can be the one measured last."""
        candidates = [surface for surface in surfaces if surface.share >= MIN_VISIBLE_SHARE
                      and expected.is_in_reach(surface)
                      and not self._is_occluder(surface, expected)]
        closest = min(candidates, key=expected.moved, default=None)
        if closest is None or expected.is_unbroken or expected.moved(closest) <= DEPTH_NOISE:
            return closest
        # It moved unseen, so it must have the box to itself, and fit it as well as it did.
        subject = _subject(surfaces)
        if subject in candidates and subject.spill <= expected.last.spill + MAX_SPILL_GROWTH:
            return subject
        return None

    def _is_occluder(self, surface: Surface, expected: _Expectation) -> bool:
        """Say whether a surface is better explained by one that was seen in front."""
        moved = expected.moved(surface)
        reach = min(DEPTH_NOISE + MAX_SPEED * self._occluders_age / surface.depth, SIZE_NOISE)
        return (self._occluders_age <= OCCLUDER_MEMORY_SECONDS and moved > DEPTH_NOISE
                and any(_apart(surface.depth, occluder) < min(moved, reach)
                        for occluder in self._occluders))

    def _note_occluders(self, target: Surface, surfaces: list[Surface]) -> None:
        self._occluders = [surface.depth for surface in surfaces
                           if surface.depth < target.depth * (1 - DEPTH_NOISE)]
        self._occluders_age = 0.0

    def _outlasts_doubt(self, surfaces: list[Surface], expected: _Expectation,
                        elapsed: float) -> Surface | None:
        """Take an object that has long had the box to itself, if it is farther than expected.

        It cannot be an occluder. The target left unseen, or the first range was not the target's.
        """
        subject = _subject(surfaces)
        if (subject is None or subject.spill > MIN_BACKDROP_SPILL
                or subject.depth < max(expected.last.depth, expected.depth_by_size)):
            self._doubted_for = 0.0
            return None
        self._doubted_for += min(elapsed, MAX_UNBROKEN_SECONDS)
        return subject if self._doubted_for >= ADOPT_AFTER_SECONDS else None


def _subject(surfaces: list[Surface]) -> Surface | None:
    """Return the surface that the box was drawn around, going by this frame alone."""
    main = max(surfaces, key=lambda surface: surface.share, default=None)
    if main is None or main.share < MIN_SUBJECT_SHARE:
        return None
    if _is_contained(main):
        return main
    if any(other.depth > main.depth and other.share >= MIN_GLIMPSE_SHARE and _is_contained(other)
           for other in surfaces):
        return None  # The main surface comes from outside the box, and hides something.
    nearer = [other for other in surfaces
              if other.depth < main.depth and other.share >= MIN_VISIBLE_SHARE]
    if nearer and main.spill > MIN_BACKDROP_SPILL:
        # A thin target against a wall, unless it too comes from outside the box.
        return nearer[0] if len(nearer) == 1 and _is_contained(nearer[0]) else None
    return main


def _is_contained(surface: Surface) -> bool:
    return surface.spill <= min(MAX_CONTAINED_SPILL, surface.share / 2)


def _apart(first: float, second: float) -> float:
    return abs(math.log(first / second))
