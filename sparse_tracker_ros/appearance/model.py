"""Finds the target near a prediction, and says how much a place looks like it."""

from itertools import islice
import math

import numpy as np

from sparse_tracker_ros.appearance.aligner import MARGIN, Aligner
from sparse_tracker_ros.appearance.cues import Cues, CueWeights
from sparse_tracker_ros.appearance.foreground import Foreground
from sparse_tracker_ros.appearance.memory import FIRST_FRAME, Memory
from sparse_tracker_ros.appearance.observation import Observation, Prediction
from sparse_tracker_ros.appearance.outline import Outline
from sparse_tracker_ros.appearance.proposer import Peak, Proposer
from sparse_tracker_ros.appearance.view import GRID, View, sample_view, target_cells
from sparse_tracker_ros.appearance.warps import confined
from sparse_tracker_ros.frame import Frame, Ticker, blend_rate, ramp
from sparse_tracker_ros.kernels.warp import colour_window, padded
from sparse_tracker_ros.tuning import Tuning


class AppearanceModel:
    """The models that every tracker shares, so that confidence means the same for all.

    Only `advance`, `follow_outline` and `learn` change them.
    """

    def __init__(self, frame: Frame, warp: np.ndarray, tuning: Tuning) -> None:
        self._tuning, self._age = tuning, 0.0
        view = sample_view(frame.image, warp, target_cells(warp), GRID)
        box = view.fine_box(warp)
        self._foreground = Foreground(view.fine_colours, box, tuning)
        self._outline = Outline(self._foreground.likelihoods(view.fine_colours), box, tuning)
        self._proposer = Proposer(view, self._foreground, tuning)
        self._aligner = Aligner(frame.image, warp, tuning)
        self._memory = Memory(self._window(frame, warp), tuning)
        self._weights = CueWeights(tuning.ignored_cues)
        self._brightness = _brightness(view)
        # The last observation that was judged in full and learnt from.
        self._judged, self._since_judged = Observation(warp, -math.inf, -math.inf), math.inf
        self._unlearnt = 0.0
        period = tuning.learning_periods[0]
        self._proposer_turns = Ticker(period, period / 3)
        self._aligner_turns = Ticker(period, period * 2 / 3)

    def advance(self, frame: Frame) -> None:
        """Allow for the camera's motion. Call it once on every frame, before the others."""
        self._proposer.advance(frame)
        self._since_judged += frame.dt

    def find(self, frame: Frame, prediction: Prediction, peaks: int,
             slack: float = 1.0) -> list[Observation]:
        """Align and judge up to `peaks` of the proposer's best places near a prediction."""
        tuning, view = self._tuning, self._proposer.view(frame, prediction.warp)

        def preference(warp: np.ndarray) -> float:
            return 1 + tuning.nearness * prediction.trust(warp, tuning)

        found: list[Observation] = []
        for peak in islice(self._proposer.peaks(view, preference), peaks):
            warp = self._aligner.align(frame, peak.warp, slack)
            is_near = prediction.trust(warp, tuning) > 0.5
            if is_near and not found and self._is_unchanged(peak.score):
                return [self._judged._replace(
                    warp=confined(warp, frame.size), look=None, view=view)]
            found.append(self._observe(frame, warp, peak.score, view, prediction.absence))
            if is_near and found[-1].odds >= tuning.sure_odds:
                break
        return found

    def judge(self, frame: Frame, warp: np.ndarray, absence: float) -> Observation:
        """Judge a warp as it is."""
        view = self._proposer.view(frame, confined(warp, frame.size))
        return self._observe(frame, warp, self._proposer.centre_peak(view).score, view, absence)

    def scan(self, frame: Frame, tile: np.ndarray, zooms: tuple[float, ...], absence: float,
             skip: np.ndarray | None = None) -> Observation:
        """Align and judge the best place in the tile around a warp, away from the warp `skip`."""
        return self._inspect(frame, self._proposer.scan(frame, tile, zooms, skip), absence)

    def neighbour(self, frame: Frame, target: Observation) -> Observation:
        """Align and judge the best other place in the view that found the target."""
        assert target.view is not None
        return self._inspect(frame, self._proposer.peak_beside(target.view, target.warp), 1.0)

    def tile_reach(self, warp: np.ndarray) -> np.ndarray:
        """Return the width and height, in pixels, that one `scan` of this warp covers."""
        return self._proposer.tile_reach(warp)

    def follow_outline(self, frame: Frame, target: Observation) -> Observation:
        """Move the outline's edges, and return the target with its share of the change in size."""
        assert target.view is not None
        growth = self._outline.update(
            target.view.fine_likelihoods, target.view.fine_box(target.warp), target.first_odds,
            frame.evidence_seconds)
        return target._replace(warp=padded(target.warp, growth))

    def outline(self, warp: np.ndarray) -> np.ndarray:
        """Return the warp to publish for one that the models use."""
        return self._outline.around(warp)

    def learn(self, frame: Frame, target: Observation) -> None:
        tuning, seconds, view = self._tuning, frame.evidence_seconds, target.view
        assert view is not None
        period = tuning.learning_periods[self._age > tuning.early_seconds]
        self._unlearnt += seconds
        if target.look is not None:
            self._memory.learn(target.look, self._unlearnt)
            self._judged, self._since_judged, self._unlearnt = target, 0.0, 0.0
        assert self._judged.look is not None
        if due := self._proposer_turns.advance(seconds, period) * period:
            self._proposer.learn(view, target.warp, due)
            self._foreground.learn(
                view.fine_colours, view.fine_box(target.warp),
                blend_rate(due, tuning.colour_memory, self._age / 2 + 0.03))
            self._brightness += blend_rate(due, tuning.look_memory) * (
                _brightness(view) - self._brightness)
        if due := self._aligner_turns.advance(seconds, period) * period:
            mask = self._foreground.likelihoods(self._judged.look.colours)
            self._aligner.learn(frame.image, target.warp, mask, due)
        self._age += seconds

    def _is_unchanged(self, response: float) -> bool:
        """Say whether a clear match of a moment ago still stands, with no need to judge anew."""
        tuning, judged = self._tuning, self._judged
        return (self._since_judged < tuning.judging_period and judged.odds >= tuning.settled_odds
                and judged.cues is not None
                and response >= tuning.settled_response * judged.cues.response)

    def _inspect(self, frame: Frame, peak: Peak, absence: float) -> Observation:
        warp = self._aligner.align(frame, peak.warp, self._tuning.search_slack)
        return self._observe(frame, warp, peak.score, None, absence)

    def _observe(self, frame: Frame, warp: np.ndarray, response: float, view: View | None,
                 absence: float) -> Observation:
        tuning, warp = self._tuning, confined(warp, frame.size)
        look = self._memory.look(self._window(frame, warp))
        cues = np.empty((self._memory.template_count, len(Cues._fields)))
        cues[:, :4] = self._memory.compare(look)
        cues[:, 4:] = response, 1.0
        odds = self._weights.odds(cues, absence)
        if view and (relit := ramp(abs(_brightness(view) - self._brightness), tuning.relit)):
            # The weights for a target that has been away expect other light.
            odds = np.maximum(odds, self._weights.odds(cues, max(absence, relit)))
        best = odds.argmax()
        is_blank = response < tuning.blank_response and look.texture < tuning.blank_texture
        return Observation(warp, float(odds[best]), float(odds[FIRST_FRAME]), is_blank,
                           Cues(*cues[best].tolist()), look, view)

    def _window(self, frame: Frame, warp: np.ndarray) -> np.ndarray:
        return colour_window(frame.image, padded(warp, MARGIN), self._aligner.shape)


def _brightness(view: View) -> float:
    return math.log(float(view.fine_grey.sum()) / view.fine_grey.size + 0.02)
