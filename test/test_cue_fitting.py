import json
from pathlib import Path
import subprocess
import sys

import numpy as np
from otb_folders import write_sequence

from fitting.cue_weights import ANCHORS, fit
from sparse_tracker_ros.appearance.cues import Cues, CueWeights


def test_the_fit_weighs_the_telling_cue_and_meets_its_anchors():
    rng = np.random.default_rng(0)
    is_target = np.arange(400) < 200
    cues = np.c_[rng.normal(is_target, 0.5), rng.random(400), np.ones(400)]
    weights = fit(cues, is_target, (7.0, -3.0))
    assert weights[0] > 3 * abs(weights[1])
    medians = [np.median(cues[rows] @ weights) for rows in (is_target, ~is_target)]
    np.testing.assert_allclose(medians, (7, -3))


def test_the_script_writes_a_weight_for_every_cue(tmp_path):
    write_sequence(tmp_path / 'clip', 85)
    subprocess.run([sys.executable, '-m', 'fitting.cue_weights', tmp_path / 'clip', '--output',
                    tmp_path / 'weights.json'], cwd=Path(__file__).parents[1], check=True)
    fitted = json.loads((tmp_path / 'weights.json').read_text())
    assert all(tuple(fitted[name]) == Cues._fields for name in (*ANCHORS, 'means'))
    assert fitted['in_sight']['sparse'] > 0 and fitted['in_sight']['response'] > 0


def test_an_ignored_cue_changes_no_odds():
    cues = np.array([Cues(0.1, 1, 1, 1, 0.5), Cues(0.9, 1, 1, 1, 0.5)])
    assert np.ptp(CueWeights().odds(cues, 0.5)) > 5
    assert np.ptp(CueWeights(('sparse',)).odds(cues, 0.5)) == 0
