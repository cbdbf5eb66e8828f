"""More episodes from the same labels, to check a tracker on what it was not tuned on."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
import zlib

import numpy as np

from sparse_tracker_ros.evaluation.datasets.mot import MotClip
from sparse_tracker_ros.evaluation.follow.episodes import (
    MIN_SECONDS,
    PLAIN,
    FollowEpisode,
    clear_starts,
    make_episode,
)

VARIANTS = (PLAIN, 'later', 'mirrored', 'reversed', 'half-rate', 'loose')

_MIN_DELAY_SECONDS = 0.5
_PADDING = (0.05, 0.25)


def vary(episodes: list[FollowEpisode], variants: Iterable[str]) -> list[FollowEpisode]:
    """Return the episodes in each of `variants`, less those that have no clear start in it."""
    backwards = {clip: clip.reversed() for clip in {episode.clip for episode in episodes}}
    varied = []
    for variant in dict.fromkeys(variants):
        for episode in episodes:
            if changed := _changed(episode, variant, backwards[episode.clip]):
                varied.append(replace(changed, target=episode.target, variant=variant))
    return varied


def _changed(episode: FollowEpisode, variant: str, backwards: MotClip) -> FollowEpisode | None:
    if variant == 'later':
        return _later(episode)
    if variant == 'mirrored':
        return replace(episode, is_mirrored=True)
    if variant == 'reversed':
        return make_episode(backwards, episode.person)
    if variant == 'half-rate':
        return replace(episode, frames=episode.frames[::2])
    if variant == 'loose':
        random = np.random.default_rng(zlib.crc32(episode.target.encode()))
        return replace(episode, padding=tuple(random.uniform(*_PADDING, 4)))
    return episode


def _later(episode: FollowEpisode) -> FollowEpisode | None:
    """Start on the clear frame that is nearest to halfway."""
    first, stop, rate = episode.frames.start, episode.frames.stop, episode.clip.rate
    starts = [frame for frame in clear_starts(episode.clip, episode.person)
              if first + _MIN_DELAY_SECONDS * rate <= frame < stop - MIN_SECONDS * rate]
    halfway = (first + min(stop, episode.gone)) / 2
    start = min(starts, key=lambda frame: abs(frame - halfway), default=None)
    return None if start is None else replace(episode, frames=range(start, stop))
