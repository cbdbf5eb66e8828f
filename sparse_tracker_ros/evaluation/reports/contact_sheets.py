"""A contact sheet of each episode of the follow test in which a tracker strayed."""

from __future__ import annotations

from pathlib import Path

import cv2
import numpy as np

from sparse_tracker_ros.evaluation.follow.episodes import FollowEpisode
from sparse_tracker_ros.evaluation.follow.measures import STRAY_SECONDS, score, wrong_frames
from sparse_tracker_ros.evaluation.follow.playing import play
from sparse_tracker_ros.evaluation.runs import Run
from sparse_tracker_ros.media.files import write_file

TRUE_COLOUR = (255, 255, 255)
COLOURS = {'tracking': (80, 220, 60), 'wrong': (70, 70, 255), 'lost': (0, 200, 255)}

_COLUMNS = 4
_TILE = np.array([400, 300])
# The moments shown after the first frame, in seconds from when the stray begins.
_MOMENTS = np.array([-1.5, -1.0, -0.7, -0.45, -0.3, -0.15, 0, 0.25, 0.5, 1.0, 2.0])


def sheet_path(folder: Path, tracker: str, episode: FollowEpisode, seed: int) -> Path:
    """Return where a run's sheet goes."""
    return folder / f'stray_{tracker}_{episode.name.replace("/", "_")}_seed{seed}.png'


def save_contact_sheets(results: dict[str, dict[FollowEpisode, list[Run]]], seeds: list[int],
                        folder: Path) -> None:
    """Write a sheet for each run that strayed, and remove the old sheet of one that did not."""
    sheets: dict[FollowEpisode, list[_Sheet]] = {}
    for tracker, runs in results.items():
        for episode in runs:
            for seed, run in zip(seeds, runs[episode]):
                path = sheet_path(folder, tracker, episode, seed)
                if score(episode, run)['strayed']:
                    sheets.setdefault(episode, []).append(_Sheet(episode, run, path))
                else:
                    path.unlink(missing_ok=True)
    for episode, index, image in play(list(sheets)):
        for sheet in sheets[episode]:
            sheet.show(index, image)


class _Sheet:
    """Collects its tiles as the clip plays, and saves itself after the last."""

    def __init__(self, episode: FollowEpisode, run: Run, path: Path) -> None:
        self._episode, self._run, self._path = episode, run, path
        self._truth, self._wrong = episode.truth, wrong_frames(episode, run)
        self._tiles: list[np.ndarray] = []
        # The stray begins with the first of the densest stretches of wrong frames.
        window = max(1, round(STRAY_SECONDS / episode.dt))
        ahead = np.convolve(self._wrong, np.ones(window))[window - 1:]
        onset = int(np.argmax(ahead * self._wrong))
        moments = np.clip(onset + np.round(_MOMENTS / episode.dt), 0, len(episode) - 1)
        self._shown = {0, *moments.astype(int).tolist()}

    def show(self, index: int, image: np.ndarray) -> None:
        if index not in self._shown:
            return
        self._tiles.append(self._tile(index, image))
        if len(self._tiles) == len(self._shown):
            tiles = self._tiles + [np.zeros_like(self._tiles[0])] * (-len(self._tiles) % _COLUMNS)
            sheet = np.vstack([np.hstack(tiles[start:start + _COLUMNS])
                               for start in range(0, len(tiles), _COLUMNS)])
            write_file(self._path, cv2.imencode('.png', sheet)[1].tobytes())
            self._tiles = []

    def _tile(self, index: int, image: np.ndarray) -> np.ndarray:
        """Return the part of the image around the true box and the tracker's, with both drawn."""
        state = 'lost' if self._run.lost[index] else 'wrong' if self._wrong[index] else 'tracking'
        boxes = np.array([self._truth[index], self._run.boxes[index]])
        corners = np.stack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]], axis=1)
        size = np.array(image.shape[1::-1])
        low, high = np.clip([np.nanmin(corners, (0, 1)), np.nanmax(corners, (0, 1))], 0, size)
        zoom = np.clip((_TILE / (1.6 * (high - low) + 1)).min(), (_TILE / size).min(), 3)
        half = np.minimum(_TILE / zoom, size) / 2
        shift = _TILE / 2 - zoom * np.clip((low + high) / 2, half, size - half)
        tile = cv2.warpAffine(image, np.column_stack([zoom * np.eye(2), shift]), _TILE.tolist())
        for pair, colour in zip(corners * zoom + shift, (TRUE_COLOUR, COLOURS[state])):
            if np.isfinite(pair).all():
                cv2.rectangle(tile, *map(tuple, pair.round().astype(int).tolist()), colour, 2)
        tile[:22] //= 4
        tile[:, -2:] = 0
        frame = self._episode.clip.frame_number(self._episode.frames[index])
        cv2.putText(tile, f'frame {frame}  {state}  {self._run.confidences[index]:.2f}', (6, 16),
                    cv2.FONT_HERSHEY_SIMPLEX, 0.5, COLOURS[state], 1, cv2.LINE_AA)
        return tile
