"""The constants of `multiscale` that were set by trial, beside those that all trackers share."""

from dataclasses import dataclass

from sparse_tracker_ros.tuning import Tuning


@dataclass(frozen=True)
class MultiscaleTuning(Tuning):
    """What the multi-scale paper leaves open, or is departed from."""

    outline_speed: float = 0.0  # The box is the paper's own.
    context: float = 1.25  # Windows take in the target's outline.
    # A third of the particles go around the best of the others, at this share of the spread.
    refinement: tuple[float, ...] = (0.15, 0.15, 1.8, 1.8, 0, 0)
    confidence_scale: float = 0.4  # σ in Eq. 4.
    template_first_frame: float = 0.3
    template_memory: float = 0.82
    template_period: float = 0.1  # Of Eq. 14, and of a new foreground template.
    learning_gate: float = 0.6  # Of the usual likelihood.
