"""Every constant that was set by trial, by name. Users' settings are in `options`.

Times are in seconds, and a `_memory` is the time constant of a running mean. Lengths are in target
sizes, the geometric mean of the box's sides. Odds are log odds. The cues' weights are fitted, and
lie in `appearance/cue_weights.json`. Each paper's tracker extends these in its own folder.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tuning:
    """What all trackers share."""

    # Proposing
    label_width: float = 0.085
    filter_support: float = 1.3  # The filter is zero outside this multiple of the box.
    filter_ridge: float = 0.1
    filter_edge_penalty: float = 10.0
    filter_sparsity: float = 3.0
    filter_memory: float = 2.2
    filter_head_start: float = 0.17  # The first frame counts for this long.
    colour_weight: float = 0.2
    nearness: float = 0.6  # What a peak's score gains by lying on the prediction.
    peaks: int = 3
    peak_share: float = 0.5  # Of the best peak's score, below which none is looked at.
    sure_odds: float = 3.0  # No further peak is looked at once a near one is this good.

    # The foreground
    colour_memory: float = 1.1
    colour_doubt: float = 0.8  # How much less the background's colours count inside the box.
    colour_core: float = 0.6  # How much less the box's sides count.
    unknown_colour: float = 0.65  # The likelihood of a colour that has not been seen.
    filter_mask: float = 100.0  # The filter's ridge on a cell of pure background.
    aligner_mask: float = 0.8
    still_fade: float = 0.9  # How far what stands still is faded while the target moves.
    still_seconds: float = 0.2
    still_slack: float = 0.6  # Half cells
    still_noise: float = 0.02
    # Between these excesses of motion in the box over its surroundings, the fading sets in.
    still_gate: tuple[float, float] = (0.05, 0.2)

    # Aligning
    align_steps: int = 1
    # The deviations of a shift across and down, a zoom, a widening and a turn in 1/30 s.
    expected_move: tuple[float, ...] = (0.05, 0.05, 0.03, 0.01, 0.03)
    feature_redundancy: float = 20.0  # This many features carry the news of one independent one.
    aligner_first_frame: float = 0.3
    aligner_pull: float = 0.02
    aligner_memory: float = 1.3
    search_slack: float = 3.0  # A searched-for target may need this multiple of the usual move.

    # The outline
    outline_speed: float = 5.0  # A second
    outline_first_odds: tuple[float, float] = (-4.0, 4.0)  # From full speed to none.
    outline_shrinking: float = 0.5  # Of that speed
    outline_memory: float = 1.0
    outline_feedback: float = 1.0  # A second, into the rigid box's size.
    outline_contrast: float = 0.33
    outline_level: float = 0.65
    outline_share: float = 0.6
    outline_margin: float = 0.5

    # Judging
    ignored_cues: tuple[str, ...] = ()
    # A match this good is judged again only after this long, or if its response falls.
    judging_period: float = 0.09
    settled_odds: float = 3.5
    settled_response: float = 0.87
    look_memory: float = 1.1
    snapshot_period: float = 0.4
    early_seconds: float = 0.7
    # Early on and later, of the two costlier models, which take turns.
    learning_periods: tuple[float, float] = (0.1, 0.167)
    # Between these log ratios of the surroundings' brightness, the light counts as changed.
    relit: tuple[float, float] = (0.15, 0.35)
    blank_texture: float = 0.008  # Of the range of grey
    blank_response: float = 0.35

    # Motion
    camera_motion: bool = True
    camera_noise: float = 0.3  # The share of a jolt of the camera that may be an error.
    unknown_jolt: float = 0.5
    drift_memory: float = 0.1
    measurement_noise: float = 0.05
    error_seconds: float = 0.1  # How long an error in the boxes lasts.
    first_speed: float = 2.0
    velocity_memory: float = 2.0
    # The deviation of the change in velocity over a second: at first, and its range.
    first_acceleration: float = 2.0
    accelerations: tuple[float, float] = (0.7, 30.0)
    acceleration_memory: float = 0.7
    max_surprise: float = 6.0
    zoom_memory: float = 0.2
    zoom_momentum: float = 0.7
    gate: float = 1.5  # Deviations of the prediction
    gate_floor: float = 0.22
    vague_spread: float = 0.8  # A prediction this vague earns half the trust.
    # Outside a crowd, trust is raised to these powers: to keep a target, and to take it back.
    keep_gate: float = 0.3
    back_gate: float = 0.6

    # Keeping and losing
    lost_below: float = -2.0
    learn_above: float = -1.0
    learn_within: float = 6.0  # Of the usual odds, or an occluder that slides in would be learnt.
    usual_odds_memory: float = 0.65
    max_usual_odds: float = 9.0
    absence_seconds: float = 0.27  # After this long away, the target may have changed.
    probation_seconds: float = 0.33
    weak_odds: float = 0.5  # Usual odds below this and the distractors' are no evidence.
    look_alike_odds: float = 1.5
    edge: float = 0.05  # Of the box's side. With its centre this near the border, it has left.

    # A walker in a crowd. Each pair is where that becomes, or stops being, the case.
    crowd_odds: tuple[float, float] = (-2.0, 0.5)  # Of the distractors
    upright: tuple[float, float] = (1.4, 1.9)  # Height over width
    calm: tuple[float, float] = (2.0, 4.0)  # Acceleration
    settling: tuple[float, float] = (0.2, 0.8)  # Age. The first odds are far above the usual.
    dips: tuple[float, float] = (1.5, 3.0)  # Below the usual odds, a match stops being clear.
    usual_fall: float = 2.0  # Odds a second
    crowd_drop: float = 1.5  # A candidate off the prediction must be this near the usual odds...
    caution_seconds: tuple[float, float] = (2.0, 4.0)  # ...until it has been lost this long,
    unbroken_caution: float = 4.0  # or this many times sooner if it has been followed all along.

    # Distractors
    distractor_margin: float = 0.8
    distractor_fade: float = 0.1  # Odds a second
    neighbour_period: float = 0.4
    neighbour_odds: float = 1.0  # Anything else this good is remembered by its place,
    neighbour_seconds: float = 2.0  # for this long after it was last seen.
    neighbour_reach: tuple[float, float] = (0.4, 1.5)  # Sizes, plus sizes a second.
    neighbour_margin: float = 2.5  # A candidate there must beat it by this.
    distractor_periods: tuple[float, float] = (0.167, 1.2)  # Early on, and later.
    upright_pace: float = 2.0  # An upright figure looks around this much more often.
    reach: tuple[float, float] = (0.3, 2.5)  # Sizes, plus deviations of the prediction.
    stranger_fade: float = 0.7  # Odds a second

    # Re-detection
    tile_period: float = 1 / 30
    near_odds: float = -1.3  # What a candidate needs on the prediction,
    far_odds: float = 0.5  # and at least this away from it.
    outside_margin: float = 5.0  # Over the distractors, while the target should be out of view.
    resize_cost: float = 8.0  # For a change of size that has not had time to happen.
    free_resize: float = 0.15
    resize_speed: float = 0.3
    proof: float = 0.2  # The odds above all that, times seconds, that a lead must gather.
    least_response: float = 0.33  # Off the prediction, a lower one costs this for each unit:
    response_cost: float = 20.0
    promising_margin: float = 1.0
    lead_margin: float = -2.5
