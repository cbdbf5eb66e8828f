import numpy as np
import pytest

from sparse_tracker_ros.appearance.local_histograms import HistogramSettings, LocalHistograms
from sparse_tracker_ros.appearance.warps import warp_of
from sparse_tracker_ros.kernels.patches import unit_rows
from sparse_tracker_ros.kernels.warp import warp_windows
from sparse_tracker_ros.media.synthetic import SyntheticClip
from sparse_tracker_ros.methods.multiscale import global_templates
from sparse_tracker_ros.methods.multiscale.tuning import MultiscaleTuning
from sparse_tracker_ros.methods.particles import shifted
from sparse_tracker_ros.methods.threads import Training, Workers


@pytest.fixture(scope='module')
def windows_at():
    clip = SyntheticClip()
    image, warp = clip.frame(0), warp_of(clip.box(0))
    return lambda offsets: warp_windows(image, shifted(warp, np.array(offsets)), (32, 32))


@pytest.fixture(scope='module')
def local(windows_at):
    return LocalHistograms(windows_at([(0, 0)])[0], np.random.default_rng(0), HistogramSettings())


def test_similarity_falls_with_distance_from_the_template(local, windows_at):
    coded = local.encode(windows_at([(0, 0), (1, 1), (4, 4), (100, 0)]))
    similarity = local.similarity(coded, local.template(coded))
    assert similarity[0] == pytest.approx(local.clean_shares(coded)[0].mean(), abs=1e-5)
    assert (np.diff(similarity) < 0).all()


def test_matches_are_the_masked_intersection_of_dense_histograms(local, windows_at):
    coded = local.encode(windows_at([(0, 0), (3, 2)]))
    template, candidate = local.template(coded, 0), local.template(coded, 1)
    for scale, matches in enumerate(local.matches(coded, template)):
        np.testing.assert_allclose(template[scale].sum(1), 1, atol=1e-5)
        clean = coded.residuals(scale)[1] < 0.04
        expected = clean * np.minimum(template[scale], candidate[scale]).sum(1)
        np.testing.assert_allclose(matches[1], expected, atol=1e-5)


def test_some_of_the_patches_match_as_they_do_among_all(local, windows_at):
    windows, patches = windows_at([(0, 0), (3, 2)]), [np.array([70, 3, 100])] * 3
    whole = local.encode(windows)
    template = local.template(whole)
    for some, every in zip(local.matches(local.encode(windows, patches), template),
                           local.matches(whole, template)):
        np.testing.assert_array_equal(some, every[:, patches[0]])


def test_occluded_patches_count_for_nothing(local, windows_at):
    windows = windows_at([(0, 0), (0, 0)])
    windows[1, 16:] = np.random.default_rng(0).random((16, 32)) > 0.5
    coded = local.encode(windows)
    plain, covered = local.matches(coded, local.template(coded))[2]
    tops = local.corners[2][:, 0]
    assert not covered[tops >= 16].any() and plain[tops >= 16].mean() > 0.5
    np.testing.assert_array_equal(covered[tops + 9 <= 16], plain[tops + 9 <= 16])


def test_the_global_confidence_follows_its_equation_and_prefers_the_target(windows_at):
    rng = np.random.default_rng(0)
    draws = rng.standard_normal((200, 2))
    job = global_templates.train(windows_at(rng.standard_normal((50, 2))),
                                 windows_at(96 * (draws + np.sign(draws) / 4)), None)
    model = Training(Workers(1), job).model
    assert 0 < len(model.pixels) <= 250

    windows = windows_at([(0.5, -0.5), (60, 70)])
    signals = unit_rows(windows.reshape(2, -1), True).take(model.pixels, 1)
    codes = model.dictionary.encode(signals).dense(250)
    foreground, background = (((signals - codes[:, part] @ model.templates[part])**2).sum(1)
                              for part in (slice(50), slice(50, None)))
    sigma = MultiscaleTuning().confidence_scale
    on_target, off_target = confidence = model.confidence(windows, sigma)
    np.testing.assert_allclose(confidence, np.exp((background - foreground) / sigma), rtol=1e-4)
    assert on_target > 1 > off_target
