"""Play a clip once, to all of its episodes at the same time."""

from __future__ import annotations

from collections.abc import Iterator
import math
from typing import NamedTuple

import cv2
import numpy as np
from tqdm import tqdm

from sparse_tracker_ros.evaluation.contenders import Contender, by_seed
from sparse_tracker_ros.evaluation.datasets.mot import MotClip
from sparse_tracker_ros.evaluation.follow.episodes import FollowEpisode
from sparse_tracker_ros.evaluation.processes import spread
from sparse_tracker_ros.evaluation.runs import Recorder, Run

# A crowd is played in several passes, so that its trackers do not fill the memory.
MAX_EPISODES_AT_ONCE = 100


class _Job(NamedTuple):
    episodes: list[FollowEpisode]
    seed: int
    contenders: list[Contender]


def play(episodes: list[FollowEpisode]) -> Iterator[tuple[FollowEpisode, int, np.ndarray]]:
    """Yield each image of each episode with its place in it, decoding a clip only once."""
    for clip, members in _by_clip(episodes).items():
        end = max(episode.frames.stop for episode in members)
        for frame, image in zip(range(end), clip.frames()):
            playing = [episode for episode in members if frame in episode.frames]
            mirrored = cv2.flip(image, 1) if any(each.is_mirrored for each in playing) else image
            for episode in playing:
                yield (episode, episode.frames.index(frame),
                       mirrored if episode.is_mirrored else image)


def run_episodes(episodes: list[FollowEpisode], contenders: list[Contender], seeds: list[int],
                 workers: int) -> dict[str, dict[FollowEpisode, list[Run]]]:
    """Return each tracker's runs of each episode: one for each seed, or just one for a peer."""
    teams = by_seed(contenders, seeds)
    jobs = [_Job(batch, seed, team) for members in _by_clip(episodes).values()
            for batch in _batches(members) for seed, team in teams.items()]
    jobs.sort(key=_frames_in, reverse=True)
    runs = {}
    with tqdm(total=sum(map(_frames_in, jobs)), unit='frame', disable=None) as progress:
        for job, answers in spread(_work, jobs, workers):
            for episode, answer in zip(job.episodes, answers):
                for contender, run in zip(job.contenders, answer):
                    runs[contender.name, episode, job.seed] = run
            progress.update(_frames_in(job))
    return {contender.name: {episode: [runs[contender.name, episode, seed]
                                       for seed, team in teams.items() if contender in team]
                             for episode in episodes}
            for contender in contenders}


def _work(job: _Job) -> list[list[Run]]:
    recorders: dict[FollowEpisode, Recorder] = {}
    runs = {}
    for episode, index, image in play(job.episodes):
        if index == 0:
            recorders[episode] = Recorder([each.create(job.seed) for each in job.contenders],
                                          episode.first_box, episode.dt)
        try:
            recorders[episode].show(image)
        except ValueError as error:
            raise ValueError(f'{episode.name}: {error}') from None
        if index == len(episode) - 1:
            runs[episode] = recorders.pop(episode).runs()
    return [runs[episode] for episode in job.episodes]


def _by_clip(episodes: list[FollowEpisode]) -> dict[MotClip, list[FollowEpisode]]:
    clips: dict[MotClip, list[FollowEpisode]] = {}
    for episode in episodes:
        clips.setdefault(episode.clip, []).append(episode)
    return clips


def _batches(episodes: list[FollowEpisode]) -> list[list[FollowEpisode]]:
    playing = np.zeros(episodes[0].clip.length, int)
    for episode in episodes:
        playing[episode.frames.start:episode.frames.stop] += 1
    count = math.ceil(playing.max() / MAX_EPISODES_AT_ONCE)
    in_order = sorted(episodes, key=lambda episode: episode.frames.start)
    return [in_order[index::count] for index in range(count)]


def _frames_in(job: _Job) -> int:
    return sum(map(len, job.episodes))
