"""The evidence that a window shows the target, and its fitted weights."""

import json
from pathlib import Path
from typing import NamedTuple

import numpy as np

WEIGHTS_FILE = Path(__file__).with_name('cue_weights.json')


class Cues(NamedTuple):
    """One window against one template. The log odds are linear in these."""

    sparse: float  # The intersection of pooled sparse codes.
    # These three are shares of their usual values.
    colour: float
    relative_colour: float
    contrast: float
    response: float  # The proposer's score.
    bias: float = 1.0


class CueWeights:
    """Weights for a target in sight, and for one that has been away, when the light may differ.

    An `ignored` cue is held at its mean over the fitted data.
    """

    def __init__(self, ignored: tuple[str, ...] = ()) -> None:
        fitted = json.loads(WEIGHTS_FILE.read_text(encoding='utf-8'))
        self._in_sight, self._after_absence, means = (
            np.array(Cues(**fitted[name])) for name in ('in_sight', 'after_absence', 'means'))
        for index in map(Cues._fields.index, ignored):
            for weights in (self._in_sight, self._after_absence):
                weights[-1] += weights[index] * means[index]
                weights[index] = 0

    def odds(self, cues: np.ndarray, absence: float) -> np.ndarray:
        """Return the log odds for each row of cues."""
        return cues @ (self._in_sight + absence * (self._after_absence - self._in_sight))
