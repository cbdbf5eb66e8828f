"""The constants of `mil` that were set by trial, beside those that all trackers share."""

from dataclasses import dataclass

from sparse_tracker_ros.tuning import Tuning


@dataclass(frozen=True)
class MilTuning(Tuning):
    """What the MIL paper leaves open, or is departed from."""

    outline_speed: float = 0.0  # The box is the paper's own.
    zoom_momentum: float = 0.0  # The winner's size is noisy: carried on, its errors would grow.
    context: float = 1.15
    refinement: tuple[float, ...] = (0.6, 0.6, 1, 1, 1, 1)
    # A third of the first draws go `leap` times as far in x and y, unless that spreads them over
    # more than `leap_reach`, where they find look-alikes.
    leap: float = 2.5
    leap_reach: float = 0.17
    # The share taken of the winner's move. Size and angle are noisy, and their errors last.
    response: tuple[float, ...] = (1, 1, 0.4, 0.4, 0.4, 0.4)
    shortlists: tuple[float, float] = (0.25, 0.12)  # Of the first draws, and the close ones.
    accepted_score: float = -0.2  # Training puts the target at 1 and the background at -1.
    veto_margin: float = 0.2  # Less is noise, once the target no longer looks as it first did.
    static_weight: float = 0.3
    # Below these odds the shared model offers a candidate too, if that is this much better.
    second_opinion_below: float = 5.0
    second_opinion_lead: float = 0.5
