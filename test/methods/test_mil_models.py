from hypothesis import given
from hypothesis import strategies as st
import numpy as np
import pytest
from scipy.optimize import linprog

from sparse_tracker_ros.appearance.warps import warp_of
from sparse_tracker_ros.kernels.warp import warp_windows
from sparse_tracker_ros.media.synthetic import SyntheticClip
from sparse_tracker_ros.methods.mil import bags as mil_bags
from sparse_tracker_ros.methods.mil.classifier import WINDOW, Classifier, train
from sparse_tracker_ros.methods.mil.svm import fit_svm
from sparse_tracker_ros.methods.particles import shifted
from sparse_tracker_ros.methods.threads import Training, Workers


def highs_objective(features, labels, penalty):
    samples, count = features.shape
    signed = np.c_[features, np.ones(samples)] * labels[:, None]
    prices = np.r_[np.full(count, penalty), 0]
    return linprog(np.r_[prices, prices, np.ones(samples)], method='highs',
                   A_ub=-np.c_[signed, -signed, np.eye(samples)], b_ub=-np.ones(samples)).fun


@given(seed=st.integers(0, 1000), samples=st.integers(2, 60), count=st.integers(1, 90),
       penalty=st.sampled_from([0.01, 0.1, 2.0]), levels=st.sampled_from([1, 2, 10**6]))
def test_the_svm_reaches_the_objective_of_highs(seed, samples, count, penalty, levels):
    rng = np.random.default_rng(seed)
    # Few levels make constant and repeated features, and so ties.
    features = rng.integers(1, levels + 1, (samples, count)) / levels
    labels = np.r_[1.0, -1.0, rng.choice([1.0, -1.0], samples - 2)]
    weights, bias = fit_svm(features, labels, penalty)
    losses = np.maximum(1 - labels * (features @ weights + bias), 0)
    assert penalty * np.abs(weights).sum() + losses.sum() == pytest.approx(
        highs_objective(features, labels, penalty), rel=1e-6, abs=1e-6)


def test_bag_and_support_scores_follow_equations_8_to_11():
    classifier = Classifier(None, None, np.array([2.0, -1.0, 4.0]), 0.5)
    similarities = np.array([[0.9, 0.1, 0.5], [0.2, 0.8, 0.5], [0.3, 0.3, 0.3]])
    assert classifier.bag_score(similarities) == pytest.approx(1.8 - 0.8 + 2 + 0.5)
    # The first two tie for the last instance and share it; the third is nearest to none.
    np.testing.assert_allclose(classifier.support_scores(similarities), [1.8 + 1, -0.8 + 1, 0])


def test_one_window_of_the_target_makes_a_bag_positive():
    clip = SyntheticClip()
    positive, negative = mil_bags.draw_bags(clip.frame(0), warp_of(clip.box(0)),
                                            np.random.default_rng(0), 6, 72)
    classifier = Training(Workers(1), train(positive[0, :1], positive, negative)).model
    assert 0 < len(classifier.weights) < len(positive) + len(negative)
    assert all(classifier.bag_score(classifier.similarities(bag)) > 0 for bag in positive)
    assert all(classifier.bag_score(classifier.similarities(bag)) < 0 for bag in negative)

    warps = shifted(warp_of(clip.box(2)), np.array([(30, 0), (0, 0), (0, -30), (150, 100)]))
    similarities = classifier.similarities(warp_windows(clip.frame(2), warps, WINDOW))
    assert classifier.lone_scores(similarities).argmax() == 1
    assert classifier.support_scores(similarities).argmax() == 1


def test_memory_is_bounded_and_keeps_the_first_the_latest_and_the_unusual():
    rng = np.random.default_rng(0)
    first, unusual, usual = rng.random((3, 1, 3, *WINDOW), np.float32)
    negative = np.zeros((mil_bags.NEGATIVES_AN_UPDATE, 2, *WINDOW), np.float32)
    memory = mil_bags.BagMemory(first, negative)
    memory.add(unusual, negative)
    for _ in range(3 * mil_bags.REMEMBERED_POSITIVES):
        latest = usual + rng.random(usual.shape, np.float32) / 10
        memory.add(latest, negative)
    assert len(memory.positive) == mil_bags.REMEMBERED_POSITIVES
    assert len(memory.negative) == len(negative) * mil_bags.REMEMBERED_UPDATES
    np.testing.assert_array_equal(memory.positive[[0, 1, -1]], np.r_[first, unusual, latest])
