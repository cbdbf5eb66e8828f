"""The lasso for many signals on one dictionary: minimise ½‖x − Da‖² + penalty·‖a‖₁.

The method is Lawson and Hanson's active set, on the Gram matrix. Sixteen signals advance together:
each looks for its next atom with the atoms across the SIMD lanes, and then all sixteen small
linear systems are solved at once, one in each lane. No signal's result depends on its neighbours.
"""

from typing import Any, NamedTuple

import numpy as np

from sparse_tracker_ros.kernels.jit import kernel
from sparse_tracker_ros.kernels.lanes import (
    LANES,
    TAG_LIMIT,
    gather,
    larger,
    largest,
    load,
    spread,
    store,
    tag_of,
    tagged,
    total,
    where_equal,
    where_less,
)

BLOCK = 4 * LANES  # Atoms that one pass holds in registers.
_TOLERANCE = 2e-6  # Of the gradient, for signals and atoms of unit length: float32 rounding.
_SMALLEST_PIVOT = 2e-7  # A dependent atom gets a long, finite step that pushes another one out.
_DONE, _ADD, _SOLVE = range(3)  # What a lane does next.
_STATE, _EXCESS, _ATOM, _GRADIENT, _CORRELATION, _NEWEST, _EXPLAINED, _NOTES = range(8)


class Codes(NamedTuple):
    """Sparse codes: signal i is the sum over s of `weights[i, s]` times atom `atoms[i, s]`.

    A row's non-zero weights come first. `residuals` holds each signal's ‖x − Da‖².
    """

    atoms: np.ndarray
    weights: np.ndarray
    residuals: np.ndarray

    def dense(self, atom_count: int) -> np.ndarray:
        """Return the codes with one column for each atom."""
        codes = np.zeros((len(self.atoms), atom_count), np.float32)
        rows, slots = np.nonzero(self.weights)
        codes[rows, self.atoms[rows, slots]] = self.weights[rows, slots]
        return codes


class Lasso:
    """A dictionary of shape (atoms, length), made ready to code signals.

    `positive` keeps the weights non-negative. Without `max_atoms` the codes are exact; with it, a
    code stops growing at that many atoms, and is the optimum on those that it has.
    """

    def __init__(self, atoms: np.ndarray, penalty: float, positive: bool = False,
                 max_atoms: int | None = None) -> None:
        count, length = atoms.shape
        if not 0 < count <= TAG_LIMIT:
            raise ValueError(f'a dictionary needs 1 to {TAG_LIMIT} atoms, not {count}')
        self.atom_count = count
        self.penalty = float(penalty)
        self.positive = positive
        # One slot more than the rank, for the atom that is about to replace another.
        self.slots = min(count, length + 1, max_atoms or count)
        self.columns = as_columns(atoms)
        self.gram = multiply(np.ascontiguousarray(self.columns.T), self.columns)

    def encode(self, signals: np.ndarray) -> Codes:
        """Code each row of a float32 matrix."""
        count = len(signals)
        codes = Codes(np.zeros((count, self.slots), np.int32),
                      np.zeros((count, self.slots), np.float32), np.empty(count, np.float32))
        _solve(signals, self.columns, self.gram, self.penalty, self.positive, *codes)
        return codes


def as_columns(rows: np.ndarray) -> np.ndarray:
    """Transpose a matrix for `multiply`, adding zero columns up to a multiple of BLOCK."""
    columns = aligned_zeros(rows.shape[1], -(-len(rows) // BLOCK) * BLOCK)
    columns[:, :len(rows)] = rows.T
    return columns


def multiply(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Return `rows @ columns` on this thread alone, where BLAS would wake and spin its own."""
    products = aligned_zeros(len(rows), columns.shape[1])
    _multiply(rows, 0, len(rows), columns, products)
    return products


@kernel
def aligned_zeros(rows: int, columns: int) -> np.ndarray:
    """Return a float32 matrix that starts on a cache line, so that no load straddles two."""
    memory = np.zeros(rows * columns + LANES, np.float32)
    start = (LANES - np.int64(memory.ctypes.data) // 4 % LANES) % LANES
    return memory[start:start + rows * columns].reshape(rows, columns)


@kernel
def _multiply(rows: np.ndarray, first: int, count: int, columns: np.ndarray,
              products: np.ndarray) -> None:
    """Set `products[:count]` to `rows[first:first + count] @ columns`, two rows at a time."""
    for start in range(0, columns.shape[1], BLOCK):
        for upper in range(0, count, 2):
            lower = min(upper + 1, count - 1)
            upper_row, lower_row = np.uint64(first + upper), np.uint64(first + lower)
            u0 = u1 = u2 = u3 = l0 = l1 = l2 = l3 = spread(0)
            for i in range(columns.shape[0]):
                c0, c1 = load(columns, i, start), load(columns, i, start + LANES)
                c2, c3 = load(columns, i, start + 2 * LANES), load(columns, i, start + 3 * LANES)
                x, y = rows[upper_row, i], rows[lower_row, i]
                u0, u1, u2, u3 = u0 + x * c0, u1 + x * c1, u2 + x * c2, u3 + x * c3
                l0, l1, l2, l3 = l0 + y * c0, l1 + y * c1, l2 + y * c2, l3 + y * c3
            store(products, upper, start, u0)
            store(products, upper, start + LANES, u1)
            store(products, upper, start + 2 * LANES, u2)
            store(products, upper, start + 3 * LANES, u3)
            store(products, lower, start, l0)
            store(products, lower, start + LANES, l1)
            store(products, lower, start + 2 * LANES, l2)
            store(products, lower, start + 3 * LANES, l3)


@kernel
def _find_atoms(correlations: np.ndarray, gram: np.ndarray, penalty: float, positive: bool,
                used: int, active: np.ndarray, weights: np.ndarray, gradients: np.ndarray,
                notes: np.ndarray) -> None:
    """For each lane that wants an atom, note the one whose gradient most exceeds the penalty."""
    mirror = spread(0.0 if positive else -1.0)
    for lane in range(LANES):
        if notes[_STATE, lane] != _ADD:
            continue
        excess = spread(-1)
        for start in range(0, gram.shape[1], BLOCK):
            p1, p2, p3 = start + LANES, start + 2 * LANES, start + 3 * LANES
            g0, g1 = load(correlations, lane, start), load(correlations, lane, p1)
            g2, g3 = load(correlations, lane, p2), load(correlations, lane, p3)
            for slot in range(used):
                atom, weight = np.uint32(active[slot, lane]), weights[slot, lane]
                g0, g1 = g0 - weight * load(gram, atom, start), g1 - weight * load(gram, atom, p1)
                g2, g3 = g2 - weight * load(gram, atom, p2), g3 - weight * load(gram, atom, p3)
            store(gradients, lane, start, g0)
            store(gradients, lane, p1, g1)
            store(gradients, lane, p2, g2)
            store(gradients, lane, p3, g3)
            excess = larger(excess, larger(
                larger(tagged(larger(g0, mirror * g0) - penalty, start),
                       tagged(larger(g1, mirror * g1) - penalty, p1)),
                larger(tagged(larger(g2, mirror * g2) - penalty, p2),
                       tagged(larger(g3, mirror * g3) - penalty, p3))))
        notes[_EXCESS, lane] = largest(excess)
    for lane in range(LANES):
        atom = tag_of(notes[_EXCESS, lane])
        notes[_ATOM, lane], notes[_GRADIENT, lane] = atom, gradients[lane, atom]
        notes[_CORRELATION, lane] = correlations[lane, atom]


@kernel
def _add_atoms(gram: np.ndarray, penalty: float, used: int, notes: np.ndarray, active: np.ndarray,
               signs: np.ndarray, targets: np.ndarray, system: np.ndarray,
               overlaps: np.ndarray) -> tuple[int, int]:
    """Put each lane's new atom in its first free slot, or finish the lane if none would help.

    Returns the first slot that changed, and how many are now in use in any lane.
    """
    atom, excess, free = load(notes, _ATOM, 0), load(notes, _EXCESS, 0), spread(used)
    for slot in range(used - 1, -1, -1):
        held = load(signs, slot, 0)
        free = where_equal(held, 0, slot, free)
        # An active atom exceeds the penalty only by rounding.
        excess = where_equal(load(active, slot, 0), atom, where_equal(held, 0, excess, 0), excess)
    state = load(notes, _STATE, 0)
    state = where_equal(state, _ADD, where_less(_TOLERANCE, excess, _ADD, _DONE), state)
    store(notes, _STATE, 0, state)
    free = where_equal(state, _ADD, free, -1)
    store(notes, _NEWEST, 0, free)
    last = int(largest(free))
    if last < 0:
        return used, used
    first, used = int(-largest(0 - where_less(free, 0, used, free))), max(used, last + 1)

    sign = where_less(0, load(notes, _GRADIENT, 0), 1, -1)
    target = load(notes, _CORRELATION, 0) - sign * penalty
    for slot in range(first, last + 1):
        store(active, slot, 0, where_equal(free, slot, atom, load(active, slot, 0)))
        store(signs, slot, 0, where_equal(free, slot, sign, load(signs, slot, 0)))
        store(targets, slot, 0, where_equal(free, slot, target, load(targets, slot, 0)))
    for slot in range(used):
        store(overlaps, slot, 0, gather(gram, atom, load(active, slot, 0)))
    for i in range(first, used):
        row, own = i * (i + 1) // 2, load(overlaps, i, 0)
        for j in range(i + 1):
            entry = where_equal(free, j, own, load(system, row + j, 0))
            store(system, row + j, 0, where_equal(free, i, load(overlaps, j, 0), entry))
    return first, used


@kernel
def _solve_systems(system: np.ndarray, targets: np.ndarray, signs: np.ndarray, changed: int,
                   used: int, factor: np.ndarray, pivots: np.ndarray, forward: np.ndarray,
                   solution: np.ndarray) -> None:
    """Solve each lane's `system @ solution = targets` over the slots whose sign is not zero.

    The triangles are packed by rows. The LDLᵀ factor is kept for the rows before `changed`.
    """
    for i in range(changed, used):
        row = i * (i + 1) // 2
        pivot, target = load(system, row + i, 0), load(targets, i, 0)
        for j in range(i):
            above = j * (j + 1) // 2
            entry = load(system, row + j, 0)
            for k in range(j):
                entry -= load(solution, k, 0) * load(factor, above + k, 0)
            store(solution, j, 0, entry)  # Free until the back substitution.
            scaled = entry * load(pivots, j, 0)
            store(factor, row + j, 0, scaled)
            pivot -= entry * scaled
            target -= scaled * load(forward, j, 0)
        sign = load(signs, i, 0)
        store(pivots, i, 0, sign * sign / larger(pivot, _SMALLEST_PIVOT))
        store(forward, i, 0, target)
    for i in range(used - 1, -1, -1):
        value = load(forward, i, 0) * load(pivots, i, 0)
        for j in range(used - 1, i, -1):
            value -= load(factor, j * (j + 1) // 2 + i, 0) * load(solution, j, 0)
        store(solution, i, 0, value)


@kernel
def _step(solution: np.ndarray, used: int, weights: np.ndarray, signs: np.ndarray,
          notes: np.ndarray) -> int:
    """Move the weights toward the solution until one reaches zero, and free that one's slot.

    Sets each lane's next state, and returns the first slot that any lane freed.
    """
    step, blocking, size = spread(2), spread(used), spread(0)
    for slot in range(used):
        old, new, sign = load(weights, slot, 0), load(solution, slot, 0), load(signs, slot, 0)
        reach = where_less(new * sign, 0, larger(old / (old - new), 0), 2)
        blocking = where_less(reach, step, slot, blocking)
        step = where_less(reach, step, reach, step)
        size += sign * sign
    for slot in range(used):
        old, new = load(weights, slot, 0), load(solution, slot, 0)
        weight = where_less(step, 2, old + step * (new - old), new)
        store(weights, slot, 0, where_equal(blocking, slot, 0, weight))
        store(signs, slot, 0, where_equal(blocking, slot, 0, load(signs, slot, 0)))
    # An atom that leaves as soon as it came was only rounding error.
    blocked = where_equal(blocking, load(notes, _NEWEST, 0), _DONE, _SOLVE)
    state = where_less(step, 2, blocked, where_less(size, len(weights), _ADD, _DONE))
    store(notes, _STATE, 0, where_equal(load(notes, _STATE, 0), _DONE, _DONE, state))
    return int(-largest(0 - blocking))


@kernel
def _report(signals: np.ndarray, first: int, penalty: float, used: int, active: np.ndarray,
            weights: np.ndarray, signs: np.ndarray, targets: np.ndarray, notes: np.ndarray,
            out_atoms: np.ndarray, out_weights: np.ndarray, out_residuals: np.ndarray) -> None:
    """Write out the lanes' codes, and empty the lanes."""
    # At the optimum on the active atoms, ‖x − Da‖² = ‖x‖² − a·(Dᵀx + penalty·sign(a)).
    explained = spread(0)
    for slot in range(used):
        explained += load(weights, slot, 0) * (
            load(targets, slot, 0) + 2 * penalty * load(signs, slot, 0))
    store(notes, _EXPLAINED, 0, explained)
    length = signals.shape[1]
    whole = length - length % LANES
    for lane in range(min(LANES, len(signals) - first)):
        signal, squares = np.uint64(first + lane), spread(0)
        for i in range(0, whole, LANES):
            squares += load(signals, signal, i) * load(signals, signal, i)
        energy = total(squares)
        for i in range(np.uint64(whole), np.uint64(length)):
            energy += signals[signal, i] * signals[signal, i]
        out_residuals[signal] = max(energy - notes[_EXPLAINED, lane], np.float32(0))
        filled = np.uint64(0)
        for slot in range(used):
            out_atoms[signal, filled] = active[slot, lane]
            out_weights[signal, filled] = weights[slot, lane]
            filled += np.uint64(weights[slot, lane] != 0)
    for slot in range(used):
        store(weights, slot, 0, spread(0))
        store(signs, slot, 0, spread(0))


@kernel
def _solve(signals: np.ndarray, columns: np.ndarray, gram: np.ndarray, penalty: float,
           positive: bool, out_atoms: np.ndarray, out_weights: np.ndarray,
           out_residuals: np.ndarray) -> None:
    """Fill the three zeroed arrays of a `Codes`; their width caps the atoms in a code."""
    slots = out_atoms.shape[1]
    # A row for each lane...
    correlations, gradients = aligned_zeros(LANES, len(gram)), aligned_zeros(LANES, len(gram))
    # ...and from here on, a column for each lane. A slot whose sign is zero is free.
    system = aligned_zeros(slots * (slots + 1) // 2, LANES)
    factor = aligned_zeros(slots * (slots + 1) // 2, LANES)
    active, weights = aligned_zeros(slots, LANES), aligned_zeros(slots, LANES)
    signs, targets = aligned_zeros(slots, LANES), aligned_zeros(slots, LANES)
    pivots, forward = aligned_zeros(slots, LANES), aligned_zeros(slots, LANES)
    solution, notes = aligned_zeros(slots, LANES), aligned_zeros(_NOTES, LANES)

    for first in range(0, len(signals), LANES):
        count = min(LANES, len(signals) - first)
        _multiply(signals, first, count, columns, correlations)
        for lane in range(LANES):
            notes[_STATE, lane] = _ADD if lane < count else _DONE
        used: Any = np.int64(0)  # Numba would compile each callee again for a literal 0.
        freed = used
        for _ in range(8 * slots + 16):  # Never reached, unless rounding makes a cycle.
            _find_atoms(correlations, gram, penalty, positive, used, active, weights, gradients,
                        notes)
            added, used = _add_atoms(gram, penalty, used, notes, active, signs, targets, system,
                                     solution)
            if largest(load(notes, _STATE, 0)) == _DONE:
                break
            _solve_systems(system, targets, signs, min(added, freed), used, factor, pivots,
                           forward, solution)
            freed = _step(solution, used, weights, signs, notes)
            if largest(load(notes, _STATE, 0)) == _DONE:
                break
        _report(signals, first, penalty, used, active, weights, signs, targets, notes, out_atoms,
                out_weights, out_residuals)
