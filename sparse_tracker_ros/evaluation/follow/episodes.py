"""The follow test's episodes: who is followed, from which frame and to which."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from sparse_tracker_ros.evaluation.datasets.folders import choose, printable
from sparse_tracker_ros.evaluation.datasets.mot import MotClip, load_mot_clip
from sparse_tracker_ros.evaluation.datasets.rows import Layout, Row, read_rows, whole_number
from sparse_tracker_ros.media.files import entry_named

PLAIN = 'plain'

# A start is clear if the person is this tall and visible, with little of others' boxes in theirs.
MIN_HEIGHT = 60
MIN_VISIBILITY = 0.7
MAX_SHARED = 0.15
MIN_SECONDS = 1.5
# Labels are often cut off at the image's side, so a box this near it may not be the whole person.
EDGE_PIXELS = 5
# Labels end a little before a person is wholly out of the image.
LEAVING_SECONDS = 0.3
AFTER_SECONDS = 2.0

_LAYOUT = Layout((('id', 'first', 'last', 'gone'),))


@dataclass(frozen=True, eq=False)
class FollowEpisode:
    """One person, followed through a stretch of one clip.

    Attributes:
        target: The clip's name and the person's id, as in MOT16-11.14.
        frames: The clip's frames that are played, counted from 0.
        gone: After this frame of the clip, the person has left the image.
        padding: What is added to the first box on the left, top, right and bottom, as shares of
            its size.
    """

    target: str
    clip: MotClip
    person: int
    frames: range
    gone: int
    variant: str = PLAIN
    is_mirrored: bool = False
    padding: tuple[float, ...] = (0, 0, 0, 0)

    def __len__(self) -> int:
        return len(self.frames)

    @property
    def name(self) -> str:
        """The target and, unless it is plain, the variant."""
        return self.target if self.variant == PLAIN else f'{self.target}/{self.variant}'

    @property
    def dt(self) -> float:
        """The seconds between frames."""
        return self.frames.step / self.clip.rate

    @property
    def truth(self) -> np.ndarray:
        """The true box in each frame; NaN where the person has no label."""
        boxes = self._column('box')
        if self.is_mirrored:
            boxes[:, 0] = self.clip.size[0] - boxes[:, 0] - boxes[:, 2]
        return boxes

    @property
    def visibility(self) -> np.ndarray:
        """The share of the person that shows in each frame; NaN where they have no label."""
        return self._column('visibility')

    @property
    def has_left(self) -> np.ndarray:
        """Whether each frame comes after the person has left the image."""
        return np.array(self.frames) > self.gone

    @property
    def first_box(self) -> np.ndarray:
        """The box that a tracker starts on."""
        box = self.truth[0]
        before, after = np.reshape(self.padding, (2, 2)) * box[2:]
        return box + np.concatenate([-before, before + after])

    def _column(self, name: str) -> np.ndarray:
        labels = self.clip.labels_of(self.person)
        values = np.full((self.clip.length, *labels[name].shape[1:]), np.nan)
        values[labels['frame']] = labels[name]
        return values[self.frames]


def find_episodes(files: dict[str, Path], names: Iterable[str] = ()) -> list[FollowEpisode]:
    """Return the episodes of the clips whose gt.txt are `files`: those in follow.csv, or new ones.

    `names` keeps only those clips or targets.
    """
    names = [printable(name).lower() for name in names]
    needed = [clip for clip in files if any(name.startswith(clip.lower()) for name in names)]
    episodes = {episode.target: episode for clip in needed or files
                for episode in _episodes_of(load_mot_clip(files[clip]))}
    if not episodes:
        raise ValueError(f'nobody in {", ".join(needed or files)} is {MIN_HEIGHT} pixels tall and '
                         f'clear of others with {MIN_SECONDS} s to go; '
                         'list the episodes in follow.csv')
    clips = {target: episode.clip.name for target, episode in episodes.items()}
    return [episodes[target] for target in choose(clips, names)]


def make_episode(clip: MotClip, person: int) -> FollowEpisode | None:
    """Return the episode from the person's first clear start, or None if they have none."""
    first = next(clear_starts(clip, person), None)
    if first is None:
        return None
    final = clip.labels_of(person)[-1]
    # Someone whose labels end inside the image may still be there, so nothing later is scored.
    walks_out = _margins(final['box'], clip.size).min() < EDGE_PIXELS
    last = min(final['frame'] + walks_out * round(AFTER_SECONDS * clip.rate), clip.length - 1)
    return FollowEpisode(f'{clip.name}.{person}', clip, person, range(first, last + 1),
                         int(final['frame']) + round(LEAVING_SECONDS * clip.rate))


def clear_starts(clip: MotClip, person: int) -> Iterator[int]:
    """Yield the frames on which a user could pick the person, with time left to follow them."""
    labels = clip.labels_of(person)
    boxes, margins = labels['box'], _margins(labels['box'], clip.size)
    fit = (labels['scored'] & (labels['visibility'] >= MIN_VISIBILITY)
           & (boxes[:, 3] >= MIN_HEIGHT) & (margins >= (EDGE_PIXELS, 0)).all(axis=1)
           & (labels['frame'][-1] - labels['frame'] >= MIN_SECONDS * clip.rate))
    for frame, box in zip(labels['frame'][fit], boxes[fit]):
        everyone = clip.labels_in(frame)
        others = everyone['box'][everyone['person'] != person]
        sides = (np.minimum(others[:, :2] + others[:, 2:], box[:2] + box[2:])
                 - np.maximum(others[:, :2], box[:2]))
        if np.maximum(sides, 0).prod(axis=1).sum() < MAX_SHARED * box[2:].prod():
            yield int(frame)


def _margins(boxes: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Return how far boxes are from the nearer side, and from the nearer of top and bottom."""
    return np.minimum(boxes[..., :2], size - boxes[..., :2] - boxes[..., 2:])


def _episodes_of(clip: MotClip) -> list[FollowEpisode]:
    if file := entry_named(clip.folder, 'follow.csv'):
        return _listed_episodes(clip, file)
    made = (make_episode(clip, person) for person in np.unique(clip.labels['person']).tolist())
    return list(filter(None, made))


def _listed_episodes(clip: MotClip, file: Path) -> list[FollowEpisode]:
    starts = set()

    def parse(row: Row) -> FollowEpisode:
        person = whole_number(row, 'id', 0)
        first, last, gone = (whole_number(row, name, 1) for name in ('first', 'last', 'gone'))
        if not first < last <= clip.length or gone < first:
            raise ValueError(f'first must come before last and gone, and last be at most '
                             f'{clip.length}; they are {first}, {last} and {gone}')
        if person not in clip.labels_in(first - 1)['person']:
            raise ValueError(f'gt.txt has no box for id {person} in frame {first}')
        if (person, first) in starts:
            raise ValueError(f'an earlier row starts on id {person} in frame {first} too')
        starts.add((person, first))
        return FollowEpisode(f'{clip.name}.{person}', clip, person, range(first - 1, last),
                             gone - 1)

    episodes = sorted(read_rows(file, _LAYOUT, parse),
                      key=lambda episode: (episode.person, episode.frames.start))
    if not episodes:
        raise ValueError(f'{file} lists no episodes; remove it to have them made')
    counts = Counter(episode.person for episode in episodes)
    return [replace(episode, target=f'{episode.target}@{episode.frames.start + 1}')
            if counts[episode.person] > 1 else episode for episode in episodes]
