"""The 1-norm support vector machine: Eq. 6 of the MIL paper, with C₁ = C₂ = 1.

    minimise  penalty·‖w‖₁ + Σ max(0, 1 − labelᵢ·(featuresᵢ·w + b))

Its dual maximises Σ αᵢ subject to 0 ≤ αᵢ ≤ 1, |Σ αᵢ·labelᵢ·featuresᵢ| ≤ penalty for each
feature, and Σ αᵢ·labelᵢ = 0. Every variable there has two bounds and α = 0 is feasible, so a dense
simplex needs no first phase, and is many times faster at this size than a general solver.
"""

import numpy as np

from sparse_tracker_ros.kernels.jit import kernel

_TOLERANCE = 1e-9


def fit_svm(features: np.ndarray, labels: np.ndarray, penalty: float) -> tuple[np.ndarray, float]:
    """Return w and b for (samples, features) `features` and labels of ±1."""
    samples, count = features.shape
    tableau = np.ones((samples, count + 2))
    tableau[:, :count] = features
    tableau[:, :count + 1] *= labels[:, None]
    # The variables are each α, each feature's sum, and the labels' sum.
    upper = np.concatenate([np.ones(samples), np.full(count, penalty), [0.0]])
    lower = np.concatenate([np.zeros(samples), -upper[samples:]])
    held, basic = np.arange(samples), np.arange(samples, len(upper))
    _maximise(tableau, lower, upper, np.zeros(len(upper)), held, basic)
    prices = np.zeros(len(upper))
    prices[held] = tableau[:, -1]
    return prices[samples:-1], float(prices[-1])


@kernel
def _maximise(tableau: np.ndarray, lower: np.ndarray, upper: np.ndarray, values: np.ndarray,
              held: np.ndarray, basic: np.ndarray) -> None:
    """Run the bounded simplex method in place.

    `tableau[i, j]` is how variable `basic[j]` changes with variable `held[i]`, which is at one of
    its bounds. The last column is how the objective does.
    """
    rows, columns = tableau.shape
    lengths = np.ones(rows)
    for _ in range(50 * rows):  # Never reached, unless ties make a cycle.
        entering, steepest = -1, 0.0
        for row in range(rows):
            gain, variable = tableau[row, columns - 1], held[row]
            room = values[variable] - (upper[variable] if gain > 0 else lower[variable])
            if room != 0 and abs(gain) > _TOLERANCE and gain * gain > steepest * lengths[row]:
                entering, steepest = row, gain * gain / lengths[row]
        if entering < 0:
            return
        edge, variable = tableau[entering], held[entering]
        direction = 1.0 if edge[columns - 1] > 0 else -1.0

        step, leaving = upper[variable] - lower[variable], -1
        for column in range(columns - 1):
            rate, other = direction * edge[column], basic[column]
            room = upper[other] - values[other] if rate > 0 else values[other] - lower[other]
            if abs(rate) > 1e-7 and room < step * abs(rate):
                step, leaving = max(room / abs(rate), 0.0), column
        for column in range(columns - 1):
            values[basic[column]] += step * direction * edge[column]
        if leaving < 0:
            values[variable] = upper[variable] if direction > 0 else lower[variable]
            continue
        values[variable] += step * direction
        other, pivot = basic[leaving], edge[leaving]
        values[other] = upper[other] if direction * pivot > 0 else lower[other]
        held[entering], basic[leaving] = other, variable

        edge[leaving] = 1.0
        for column in range(columns):
            edge[column] /= pivot
        for row in range(rows):
            line, length = tableau[row], 1.0
            factor = 0.0 if row == entering else line[leaving]
            if row != entering:
                line[leaving] = 0.0
            for column in range(columns):
                line[column] -= factor * edge[column]
                length += line[column] * line[column]
            lengths[row] = length
