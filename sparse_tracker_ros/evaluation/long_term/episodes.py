"""The long-term test's episodes: a real target is seen, goes away, and comes back elsewhere."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice, repeat
import zlib

import cv2
import numpy as np

from sparse_tracker_ros.evaluation.datasets.sequences import Sequence
from sparse_tracker_ros.evaluation.datasets.visibility import within_image
from sparse_tracker_ros.evaluation.long_term.hiding import SCENARIOS, Stage
from sparse_tracker_ros.media.synthetic import photograph

LEAD_FRAMES = 20
ABSENT_FRAMES = 40
RETURN_FRAMES = 35
MIN_CLIP_FRAMES = LEAD_FRAMES + max(frames for _, frames in SCENARIOS.values()) + ABSENT_FRAMES

# How the target looks on its return, in a target's five episodes. It takes up where it left off,
# or does so in other light, or is `_LATER_FRAMES` further on in its clip.
APPEARANCES = ('same', 'same', 'same', 'relit', 'later')
# The OTB targets that share their scene with someone much like them, and from which frame.
LOOK_ALIKE_STARTS = {'Basketball': 300, 'Bolt2': 0, 'Jogging.1': 0, 'Jogging.2': 0}

_LATER_FRAMES = 90
_ZOOMS = (0.7, 0.8, 1.25, 1.4)
_GAMMAS = (0.6, 1.6)
_TINTS = ((0.85, 1.0, 1.1), (1.1, 1.0, 0.85))
_START_CHOICES = 30
_RETURN_CHOICES = 300


@dataclass(frozen=True, eq=False)
class Episode:
    """One target in one scenario.

    Attributes:
        start: The clip's frame on which the episode starts.
        resume: The clip's frame on which the target comes back.
        view: The zoom and the x and y shift of the clip from then on.
        other: The clip that stands for another scene; a photograph does if there is none.
    """

    sequence: Sequence
    scenario: str
    appearance: str
    start: int
    resume: int
    view: tuple[float, float, float]
    other: Sequence | None
    seed: int

    @property
    def name(self) -> str:
        """The target and the scenario."""
        return f'{self.sequence.name}/{self.scenario}'

    @property
    def dt(self) -> float | None:
        """The seconds between frames, as in the clip."""
        return self.sequence.dt

    @property
    def return_frame(self) -> int:
        """The first frame in which the target is back."""
        return LEAD_FRAMES + SCENARIOS[self.scenario][1] + ABSENT_FRAMES

    def __len__(self) -> int:
        return self.return_frame + RETURN_FRAMES

    @property
    def truth(self) -> np.ndarray:
        """The true box in each frame; NaN from when the target starts to go until it is back."""
        truth = np.full((len(self), 4), np.nan)
        truth[:LEAD_FRAMES] = self.sequence.truth[self.start:][:LEAD_FRAMES]
        zoom, x, y = self.view
        truth[self.return_frame:] = (
            self.sequence.truth[self.resume:][:RETURN_FRAMES] * zoom + (x, y, 0, 0))
        return truth

    @property
    def absent(self) -> np.ndarray:
        """Whether the target is wholly gone in each frame."""
        absent = np.zeros(len(self), bool)
        absent[self.return_frame - ABSENT_FRAMES:self.return_frame] = True
        return absent

    @property
    def visible(self) -> np.ndarray:
        """Whether the target is plainly visible in each frame."""
        visible = within_image(self.truth, self.sequence.size)
        visible[:LEAD_FRAMES] &= self.sequence.visible[self.start:][:LEAD_FRAMES]
        visible[self.return_frame:] &= self.sequence.visible[self.resume:][:RETURN_FRAMES]
        return visible

    def frames(self) -> Iterator[np.ndarray]:
        """Yield the episode's BGR images, which are the same on every call."""
        random = np.random.default_rng(self.seed)
        images = islice(self.sequence.frames(), self.start, None)
        first = next(images)
        # Colour in a grey clip would give the absence away.
        is_grey = np.ptp(first[::8, ::8], axis=2).mean() < 2
        yield first
        yield from islice(images, LEAD_FRAMES - 1)
        hide, exit_frames = SCENARIOS[self.scenario]
        boxes = self.sequence.truth[self.start:][LEAD_FRAMES:self.return_frame]
        stage = Stage(images, boxes, exit_frames, self._other_scene(),
                      photograph('china.jpg')[130:330, 60:330], self.sequence.size, random)
        for image in chain(hide(stage), self._returned(random)):
            yield cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY),
                               cv2.COLOR_GRAY2BGR) if is_grey else image

    def _other_scene(self) -> Iterator[np.ndarray]:
        images = self.other.frames() if self.other else repeat(photograph('flower.jpg'))
        for image in images:
            yield cv2.resize(image, self.sequence.size)

    def _returned(self, random: np.random.Generator) -> Iterator[np.ndarray]:
        zoom, x, y = self.view
        # Boxes are measured from pixel edges, and OpenCV warps pixel centres.
        matrix = np.array([[zoom, 0, x + (zoom - 1) / 2], [0, zoom, y + (zoom - 1) / 2]])
        levels = np.linspace(0, 1, 256)[None, :, None] ** random.choice(_GAMMAS)
        lighting = np.clip(255 * levels * random.choice(_TINTS), 0, 255).astype(np.uint8)
        # The clip's own mirror image would put a second target in the uncovered border.
        border = next(self._other_scene())
        for image in islice(self.sequence.frames(), self.resume, self.resume + RETURN_FRAMES):
            moved = cv2.warpAffine(image, matrix, self.sequence.size, border.copy(),
                                   borderMode=cv2.BORDER_TRANSPARENT)
            yield cv2.LUT(moved, lighting) if self.appearance == 'relit' else moved


def make_episodes(sequence: Sequence, scenes: list[Sequence], seed: int = 0) -> list[Episode]:
    """Return the target's episode in each scenario, borrowing other scenes from `scenes`.

    Seed 0 is the test; other seeds give episodes to check a tuned tracker on. A clip gives none
    unless its target is there for `MIN_CLIP_FRAMES` in a row.
    """
    random = np.random.default_rng([seed, zlib.crc32(sequence.name.encode())])
    others = [scene for scene in scenes
              if scene.folder != sequence.folder and len(scene) >= ABSENT_FRAMES]
    episodes = []
    for scenario, appearance in zip(SCENARIOS, random.permutation(APPEARANCES).tolist()):
        first = LOOK_ALIKE_STARTS.get(sequence.name, 0) if scenario == 'look-alike' else 0
        starts = _clearest(sequence, MIN_CLIP_FRAMES, LEAD_FRAMES, first, len(sequence))
        if not len(starts):
            return []
        start = int(random.choice(starts[:_START_CHOICES]))
        last_seen = start + LEAD_FRAMES + SCENARIOS[scenario][1] - 1
        resume = _resume(sequence, last_seen + 1 + _LATER_FRAMES * (appearance == 'later'))
        view = _view(sequence.truth[resume:][:RETURN_FRAMES], sequence.truth[last_seen],
                     np.array(sequence.size), random)
        draw, episode_seed = random.integers(2**31, size=2).tolist()
        episodes.append(Episode(sequence, scenario, appearance, start, resume, view,
                                others[draw % len(others)] if others else None, episode_seed))
    return episodes


def _clearest(sequence: Sequence, length: int, judged: int, first: int, count: int) -> np.ndarray:
    """Return where stretches of `length` frames with a target start, at `first` or later.

    Of the next `count`, it keeps those that are plainly visible for most of `judged` frames.
    """
    if len(sequence) < length:
        return np.array([], int)
    present = np.convolve(~np.isnan(sequence.truth[:, 0]), np.ones(length), 'valid')
    starts = np.flatnonzero(present == length)
    # Near the end of the clip, the last stretch has to do.
    starts = starts[starts >= min(first, starts.max(initial=0))][:count]
    clear = np.convolve(sequence.visible, np.ones(judged), 'valid')[starts]
    return starts[clear == clear.max(initial=0)]


def _resume(sequence: Sequence, earliest: int) -> int:
    return int(_clearest(sequence, RETURN_FRAMES, RETURN_FRAMES, earliest, _RETURN_CHOICES)[0])


def _view(path: np.ndarray, last_seen: np.ndarray, size: np.ndarray,
          random: np.random.Generator) -> tuple[float, float, float]:
    """Choose a zoom and shift that keep `path` in view and start it away from `last_seen`."""
    low, high = path[:, :2].min(axis=0), (path[:, :2] + path[:, 2:]).max(axis=0)
    zooms = [zoom for zoom in _ZOOMS if np.all(zoom * (high - low) <= size)] or [min(_ZOOMS)]
    zoom = float(random.choice(zooms))
    shifts = -zoom * low + random.random((32, 2)) * (size - zoom * (high - low))
    centres = shifts + zoom * (path[0, :2] + path[0, 2:] / 2)
    distances = np.abs((centres - last_seen[:2]) / last_seen[2:] - 0.5).max(axis=1)
    # The first that is two boxes away or, for a large target, the farthest.
    x, y = shifts[np.argmax(np.minimum(distances, 2))]
    return zoom, float(x), float(y)
