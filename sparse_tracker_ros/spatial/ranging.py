"""Decides which surface in the box is the target, frame after frame, or that none is.

The target's depth is continuous, and what cuts in front of it is not. After a gap, the change in
the box's size says where the target should be by now. In doubt, there is no range.
Any measurement may be wrong, so a surface that keeps the box to itself can overturn it.
"""

import math
from typing import NamedTuple

from sparse_tracker_ros.geometry import Box
from sparse_tracker_ros.spatial.surfaces import (
    MIN_VISIBLE_SHARE,
    DepthImage,
    Surface,
    find_surfaces,
)

MAX_SPEED = 3.0  # Metres a second along z, beyond what the box's size shows
MAX_UNBROKEN_SECONDS = 0.25
OCCLUDER_MEMORY_SECONDS = 1.0
CONFIRM_AFTER_SECONDS = 0.5  # Of steady measurements, after which they were no glitch
GLITCH_SECONDS = 0.1
ADOPT_AFTER_SECONDS = 1.0
OVERTURN_GLITCH_SECONDS = 3.0
# Shares of the range
DEPTH_NOISE = 0.03
SIZE_NOISE = 0.2
MAX_RELIEF = 0.3  # How far a part of the target, such as a hand, may stand out from the rest
# Shares of the box
MIN_GLIMPSE_SHARE = 0.05
MIN_SUBJECT_SHARE = 0.4
# Shares of the ring around the box
MAX_CONTAINED_SPILL = 0.1
MAX_SPILL_GROWTH = 0.15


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
        self._intruders: list[float] = []  # Occluders that were seen to come from outside the box
        self._measured_for = self._steady_for = 0.0
        self._rival_size = 0.0  # In metres, of the surface that has the box in the target's place
        self._rival_for = 0.0

    def measure(self, depth: DepthImage, box: Box, angular_size: float, elapsed: float) -> float:
        """Return the target's depth in metres, or raise ValueError saying why there is none.

        `box` is in depth pixels, `angular_size` is its mean side over the focal length, and
        `elapsed` is the time since the last call.
        """
        self._gap += elapsed
        self._occluders_age += elapsed
        # A near target is deep for its range, and must not fall apart into slices.
        surfaces = find_surfaces(depth, box, blur=0.01 + 0.02 * min(angular_size, 1.0))
        subject, step = _subject(surfaces), min(elapsed, MAX_UNBROKEN_SECONDS)
        self._intruders = [surface.depth for surface in surfaces if self._is_intruder(surface)]
        if self._last is None:
            target = subject
            if target is None:
                raise ValueError('the box holds several depths, and none is clearly the target: '
                                 'draw it so that the target fills its middle')
        else:
            expected = _Expectation(
                self._last, self._gap, self._last.depth * self._last_size / angular_size)
            target = self._recognise(surfaces, subject, expected)
            if target is None or self._is_doubtful(target, subject, surfaces):
                target = self._outlasts_doubt(subject, expected, angular_size, step)
            if target is None:
                # What may be the target coming back into view must not be marked for good.
                self._note_occluders(self._last, [
                    surface for surface in surfaces if self._is_occluder(surface, expected)
                    or not expected.is_in_reach(surface, size_noise=2 * SIZE_NOISE)])
                raise ValueError(
                    f'the target, last measured at {self._last.depth:.2f} m, is not in the depth '
                    'image: something is in front of it, or the box is off it. If this lasts, '
                    'choose the target again')
            is_steady = expected.moved(target) <= DEPTH_NOISE
            self._steady_for = self._steady_for + step if is_steady else 0.0
            self._measured_for += step
        self._last, self._last_size = target, angular_size
        self._gap = self._rival_for = 0.0
        self._note_occluders(target, surfaces)
        self._intruders = [
            surface.depth for surface in surfaces if surface.depth in self._occluders
            and (self._is_intruder(surface) or _reaches_in(surface))]
        return target.depth

    def _recognise(self, surfaces: list[Surface], subject: Surface | None,
                   expected: _Expectation) -> Surface | None:
        """Return the surface that can be the one measured last."""
        candidates = [surface for surface in surfaces if surface.share >= MIN_VISIBLE_SHARE
                      and expected.is_in_reach(surface)
                      and not self._is_occluder(surface, expected)]
        closest = min(candidates, key=expected.moved, default=None)
        if closest is None or expected.is_unbroken or expected.moved(closest) <= DEPTH_NOISE:
            return closest
        # It moved unseen, so it must have the box to itself, and fit it as well as it did.
        if subject in candidates and not _fits_better(expected.last, subject):
            return subject
        return None

    def _is_doubtful(self, known: Surface, subject: Surface | None,
                     surfaces: list[Surface]) -> bool:
        """Say whether the surface that was measured last may never have been the target."""
        return known is not subject and (known.is_backdrop or any(
            (other is subject or other.share > known.share)
            and not (other.is_backdrop or self._is_intruder(other)) for other in surfaces))

    def _is_intruder(self, surface: Surface) -> bool:
        return any(_apart(surface.depth, depth) <= 2 * DEPTH_NOISE for depth in self._intruders)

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

    def _outlasts_doubt(self, subject: Surface | None, expected: _Expectation,
                        angular_size: float, step: float) -> Surface | None:
        """Take a surface that has had the box to itself, at one size, for long enough."""
        if subject is None:  # One unclear frame must not undo all the others.
            self._rival_for = max(self._rival_for - step, 0.0)
            return None
        size = subject.depth * angular_size
        if not self._rival_for or _apart(size, self._rival_size) > SIZE_NOISE:
            self._rival_size, self._rival_for = size, 0.0
        self._rival_for += step
        return subject if self._rival_for >= self._patience(subject, expected) else None

    def _patience(self, rival: Surface, expected: _Expectation) -> float:
        """Return the seconds after which a surface replaces the one that was measured last."""
        last = expected.last
        if self._is_intruder(rival):
            return math.inf
        is_farther = rival.depth >= max(last.depth, expected.depth_by_size)
        is_unconfirmed = self._steady_for < CONFIRM_AFTER_SECONDS
        if (is_farther and not rival.is_backdrop  # It cannot be an occluder.
                or _is_contained(rival) and not _is_contained(last)
                or is_unconfirmed and not _fits_better(last, rival)):
            return ADOPT_AFTER_SECONDS
        # It may be an occluder, or the wall behind a target that depth misses.
        return OVERTURN_GLITCH_SECONDS if self._measured_for < GLITCH_SECONDS else math.inf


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
    if nearer and main.is_backdrop:
        # A thin target against a wall, unless it too comes from outside the box.
        return nearer[0] if len(nearer) == 1 and _is_contained(nearer[0]) else None
    if len(nearer) == 1 and _is_contained(nearer[0]) and (
            _apart(nearer[0].depth, main.depth) > MAX_RELIEF):
        return nearer[0]  # The same against a slanted wall, which is at other depths around it.
    return main


def _is_contained(surface: Surface) -> bool:
    return surface.spill <= min(MAX_CONTAINED_SPILL, surface.share / 2)


def _reaches_in(surface: Surface) -> bool:
    return surface.spill > max(MAX_CONTAINED_SPILL, surface.share / 2)


def _fits_better(first: Surface, second: Surface) -> bool:
    return first.spill + MAX_SPILL_GROWTH < second.spill


def _apart(first: float, second: float) -> float:
    return abs(math.log(first / second))
