import csv
import math
from pathlib import Path

import cv2
import numpy as np
import pytest

from sparse_tracker_ros.evaluation.datasets.sequences import find_sequences
from sparse_tracker_ros.evaluation.metrics import confidence_auc, score
from sparse_tracker_ros.evaluation.peers import Peer, why_unavailable
from sparse_tracker_ros.evaluation.runs import Run, run_tracker

SHARED = Path(__file__).resolve().parents[3] / 'shared'
TRUTH = np.array([[0, 0, 40, 40]] * 4 + [[np.nan] * 4])


def run_of(xs, confidences=(1,) * 5, lost=(0,) * 5):
    return Run(np.array([[x, 0, 40, 40] for x in xs], float), np.array(confidences),
               np.array(lost, bool), np.array([9, 0.001, 0.002, 0.003, 0.002]))


def test_scores_match_a_worked_example():
    # The overlaps are 1, 7/9, 1/3 and 0, which exceed 20, 16, 7 and 0 of the 21 thresholds.
    assert score(run_of([0, 5, 20, 55, 0], lost=[0, 1, 0, 0, 1]), TRUTH) == pytest.approx({
        'success_auc': 43 / 84, 'precision': 0.75, 'mean_overlap': 19 / 36, 'centre_error': 20,
        'success_rate': 0.5, 'success_auc_lost_as_miss': 27 / 84, 'precision_lost_as_miss': 0.5,
        'wrong': 1 / 5, 'lost_share': 0.25, 'update_ms': 2})


def test_tracking_an_absent_target_is_wrong():
    assert score(run_of([0, 5, 20, 55, 0], lost=[0, 0, 0, 1, 0]), TRUTH)['wrong'] == 1 / 5


def test_confidence_is_judged_on_updates_that_are_clearly_on_or_off():
    run = run_of([0, 5, 20, 55, 0], confidences=[1, 0.6, 0.99, 0.2, 0.7])
    assert confidence_auc([(run, TRUTH)]) == 0.5
    assert math.isnan(confidence_auc([(run_of([0] * 5), np.nan_to_num(TRUTH[[0] * 5]))]))


@pytest.mark.skipif(not cv2.__version__.startswith('5.'), reason='the reference is OpenCV 5')
@pytest.mark.skipif(why_unavailable('nano', SHARED / 'peers') is not None,
                    reason='needs NanoTrack, its weights and the OTB clips')
def test_nanotrack_gets_its_reference_scores():
    (deer,) = find_sequences(SHARED / 'sequences', ['Deer'])
    with (SHARED / 'peers' / 'scores.tsv').open() as file:
        (expected,) = (row for row in csv.DictReader(file, delimiter='\t')
                       if (row['tracker'], row['target']) == ('nano', 'Deer'))
    run = run_tracker(Peer('nano', SHARED / 'peers'), deer.frames(), deer.truth[0])
    measured = score(run, deer.truth)
    assert [measured[name] for name in ('success_auc', 'mean_overlap', 'precision')] == (
        pytest.approx([float(expected[name]) for name in ('auc', 'iou', 'p20')], abs=0.002))
