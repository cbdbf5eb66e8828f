"""The lasso for one signal that needs hundreds of atoms, solved a few steps at a time.

The batch solver would leave fifteen lanes idle, and refactor a large system whenever an atom
leaves. Here each step adds or removes one atom, by a rank-one change to the inverse Gram matrix of
the active atoms (Goldfarb and Idnani's method, on the lasso's dual), so that the work can be
spread over frames.
"""

import numpy as np

from sparse_tracker_ros.kernels.jit import kernel
from sparse_tracker_ros.kernels.lanes import LANES, load, spread, total
from sparse_tracker_ros.kernels.lasso import aligned_zeros

_TOLERANCE = 1e-3  # As a share of the penalty.
_DEPENDENT = 1e-12


class StepwiseLasso:
    """Minimises ½‖signal − atomsᵀ·a‖² + penalty·‖a‖₁, for `atoms` of shape (count, length).

    With `max_atoms`, it stops at the optimum on the first that many atoms that it holds.
    """

    def __init__(self, atoms: np.ndarray, signal: np.ndarray, penalty: float,
                 max_atoms: int | None = None) -> None:
        count, length = atoms.shape
        slots = min(count, length + 1, max_atoms or count)
        self.finished = False
        self._penalty = penalty
        self._atoms = aligned_zeros(count, -(-length // LANES) * LANES)
        self._atoms[:, :length] = atoms
        self._residual = np.zeros(self._atoms.shape[1])
        self._residual[:length] = signal
        self._size = 0
        self._active = np.zeros(slots, np.int64)
        self._signs, self._magnitudes = np.zeros(slots), np.zeros(slots)
        self._inverse = np.zeros((slots, slots))

    def advance(self, additions: int) -> None:
        """Bring in up to this many atoms, and let go those that they replace."""
        if not self.finished:
            self._size, self.finished = _advance(
                self._atoms, self._penalty, additions, self._size, self._residual, self._active,
                self._signs, self._magnitudes, self._inverse)

    def weights(self) -> np.ndarray:
        """Return the solution so far, with one weight for each atom."""
        weights = np.zeros(len(self._atoms))
        weights[self._active[:self._size]] = (self._signs * self._magnitudes)[:self._size]
        return weights


@kernel
def _steepest(atoms: np.ndarray, residual: np.ndarray) -> tuple[int, float]:
    """Return the atom that correlates most with the residual, and that correlation."""
    narrow = np.empty((1, len(residual)), np.float32)
    for i in range(len(residual)):
        narrow[0, i] = residual[i]
    best, correlation = 0, np.float32(0)
    for atom in range(len(atoms)):
        products = spread(0)
        for i in range(0, len(residual), LANES):
            products += load(atoms, atom, i) * load(narrow, 0, i)
        if abs(total(products)) > abs(correlation):
            best, correlation = atom, total(products)
    return best, float(correlation)


@kernel
def _advance(atoms: np.ndarray, penalty: float, additions: int, size: int, residual: np.ndarray,
             active: np.ndarray, signs: np.ndarray, magnitudes: np.ndarray,
             inverse: np.ndarray) -> tuple[int, bool]:
    slots, length = len(active), len(residual)
    overlaps, shifts, novel = np.empty(slots), np.empty(slots), np.empty(length)
    for _ in range(additions):
        atom, correlation = _steepest(atoms, residual)
        excess, sign, magnitude = abs(correlation) - penalty, np.sign(correlation), 0.0
        if size == slots or not excess > penalty * _TOLERANCE:
            return size, True
        for slot in range(size):
            other, overlap = active[slot], 0.0
            for i in range(length):
                overlap += np.float64(atoms[atom, i]) * atoms[other, i]
            overlaps[slot] = overlap * sign * signs[slot]
        while True:
            # As the new atom grows, the active ones shift to stay optimal, and only its novel
            # part, outside their span, reaches the residual.
            for i in range(length):
                novel[i] = sign * atoms[atom, i]
            for slot in range(size):
                other, shift = active[slot], 0.0
                for j in range(size):
                    shift += inverse[slot, j] * overlaps[j]
                shifts[slot], shift = shift, shift * signs[slot]
                for i in range(length):
                    novel[i] -= shift * atoms[other, i]
            novelty = _DEPENDENT
            for i in range(length):
                novelty += novel[i] * novel[i]
            step, leaving = excess / novelty, -1
            for slot in range(size):
                if shifts[slot] > 0 and magnitudes[slot] < step * shifts[slot]:
                    step, leaving = magnitudes[slot] / shifts[slot], slot
            for slot in range(size):
                magnitudes[slot] -= step * shifts[slot]
            for i in range(length):
                residual[i] -= step * novel[i]
            magnitude, excess = magnitude + step, excess - step * novelty

            if leaving < 0:
                active[size], signs[size], magnitudes[size] = atom, sign, magnitude
                shifts[size], scale = -1.0, 1 / novelty
                size += 1
                for slot in range(size):
                    inverse[slot, size - 1] = inverse[size - 1, slot] = 0.0
            else:
                for slot in range(size):
                    shifts[slot] = inverse[leaving, slot]
                scale = -1 / shifts[leaving]
            for slot in range(size):
                shift = scale * shifts[slot]
                for j in range(size):
                    inverse[slot, j] += shift * shifts[j]
            if leaving < 0:
                break
            size -= 1
            active[leaving], signs[leaving] = active[size], signs[size]
            magnitudes[leaving], overlaps[leaving] = magnitudes[size], overlaps[size]
            for slot in range(size):
                inverse[slot, leaving] = inverse[leaving, slot] = inverse[size, slot]
            inverse[leaving, leaving] = inverse[size, size]
    return size, False
