from hypothesis import given
from hypothesis import strategies as st
import numpy as np
import pytest
from sklearn.linear_model import Lasso as ReferenceLasso

from sparse_tracker_ros.kernels.lasso import Lasso, as_columns, multiply
from sparse_tracker_ros.kernels.patches import extract_patches, patch_grid, unit_rows
from sparse_tracker_ros.kernels.stepwise_lasso import StepwiseLasso
from sparse_tracker_ros.media.synthetic import photograph

PENALTY = 0.01


def random_rows(rng, count, length, offset=0.0):
    return unit_rows((rng.standard_normal((count, length)) + offset).astype(np.float32), False)


def objective(signals, atoms, codes, penalty=PENALTY):
    errors = signals - codes.astype(float) @ atoms
    return (errors**2).sum(-1) / 2 + penalty * np.abs(codes).sum(-1)


def reference(signals, atoms, positive=False, penalty=PENALTY):
    # scikit-learn divides the squared error by the signal's length.
    model = ReferenceLasso(alpha=penalty / atoms.shape[1], fit_intercept=False, positive=positive,
                           tol=1e-9, max_iter=1_000_000)
    return model.fit(atoms.T.astype(float), signals.T.astype(float)).coef_


def assert_matches_reference(signals, atoms, positive):
    codes = Lasso(atoms, PENALTY, positive).encode(signals)
    dense = codes.dense(len(atoms))
    expected = objective(signals, atoms, reference(signals, atoms, positive))
    np.testing.assert_allclose(objective(signals, atoms, dense), expected, rtol=2e-4, atol=1e-8)
    np.testing.assert_allclose(codes.residuals, ((signals - dense @ atoms)**2).sum(1), atol=1e-5)
    assert not positive or dense.min() >= 0


@pytest.mark.parametrize('positive', [False, True])
@pytest.mark.parametrize('zero_mean', [False, True])
@pytest.mark.parametrize('size', [4, 9])
def test_real_patches_reach_scikit_learns_objective(size, zero_mean, positive):
    window = photograph('china.jpg')[None, 200:232, 200:232, 1] / np.float32(255)
    patches = extract_patches(window, patch_grid(32, 32, size, 2), size, zero_mean)
    assert_matches_reference(patches[1::8].copy(), patches[:100:2].copy(), positive)


@pytest.mark.parametrize('positive', [False, True])
@pytest.mark.filterwarnings('ignore:Objective did not converge')  # For the blank signal.
def test_flat_patches_and_duplicate_atoms(positive):
    rng = np.random.default_rng(0)
    flat, blank = np.full((1, 16), 0.25, np.float32), np.zeros((1, 16), np.float32)
    textured = random_rows(rng, 8, 16, offset=2)
    atoms = np.concatenate([textured, textured, -textured[:2], flat, flat, blank])
    signals = np.concatenate([flat, blank, textured[:3], random_rows(rng, 14, 16, offset=2)])
    assert_matches_reference(signals, atoms, positive)


@given(seed=st.integers(0, 1000), count=st.integers(1, 140), length=st.integers(1, 24),
       offset=st.sampled_from([0, 3, 30]), positive=st.booleans())
def test_codes_meet_the_conditions_for_an_optimum(seed, count, length, offset, positive):
    rng = np.random.default_rng(seed)
    atoms, signals = random_rows(rng, count, length, offset), random_rows(rng, 19, length, offset)
    codes = Lasso(atoms, PENALTY, positive).encode(signals).dense(count)
    gradients = (signals - codes.astype(float) @ atoms) @ atoms.T
    assert (gradients if positive else np.abs(gradients)).max() < PENALTY + 1e-4
    np.testing.assert_allclose(gradients[codes != 0], PENALTY * np.sign(codes[codes != 0]),
                               atol=1e-4)


def test_a_capped_code_is_the_optimum_on_its_own_atoms():
    rng = np.random.default_rng(1)
    atoms, signals = random_rows(rng, 50, 36), random_rows(rng, 5, 36)
    codes = Lasso(atoms, PENALTY, max_atoms=4).encode(signals)
    assert codes.weights.shape == (5, 4) and codes.weights.all()
    for signal, chosen, weights in zip(signals, codes.atoms, codes.weights):
        np.testing.assert_allclose(weights, reference(signal, atoms[chosen]), atol=1e-5)


def test_a_code_does_not_depend_on_the_rest_of_the_batch():
    rng = np.random.default_rng(2)
    lasso, signals = Lasso(random_rows(rng, 50, 16, 3), PENALTY), random_rows(rng, 40, 16, 3)
    alone = [lasso.encode(signal[None]).dense(50)[0] for signal in signals]
    np.testing.assert_array_equal(lasso.encode(signals).dense(50), alone)


def test_too_many_atoms_are_refused():
    with pytest.raises(ValueError, match='1 to 1024 atoms, not 1025'):
        Lasso(np.ones((1025, 4), np.float32), PENALTY)


def test_multiply_is_the_matrix_product():
    rng = np.random.default_rng(3)
    left, right = random_rows(rng, 7, 21), random_rows(rng, 70, 21)
    products = multiply(left, as_columns(right))
    np.testing.assert_allclose(products[:, :70], left @ right.T, atol=1e-6)


@pytest.mark.parametrize('additions', [1, 1000])
def test_the_stepwise_solver_reaches_scikit_learns_objective(additions):
    rng = np.random.default_rng(4)
    atoms = random_rows(rng, 90, 30, offset=1)
    atoms[:5], atoms[5] = atoms[10:15], 0
    signal = np.repeat([1.0, -1.0], [10, 20])
    solver = StepwiseLasso(atoms, signal, PENALTY)
    for _ in range(1000 // additions):
        solver.advance(additions)
    assert objective(signal, atoms, solver.weights()) == pytest.approx(
        objective(signal, atoms, reference(signal, atoms)), rel=1e-5)


def test_the_stepwise_solver_stops_at_its_cap():
    rng = np.random.default_rng(5)
    solver = StepwiseLasso(random_rows(rng, 90, 30), rng.standard_normal(30), PENALTY, max_atoms=6)
    solver.advance(1000)
    assert np.count_nonzero(solver.weights()) == 6
