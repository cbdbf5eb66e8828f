"""When a track keeps, loses, learns and takes back its target, on scripted odds."""

from dataclasses import replace
import math

import pytest
from scripted_scene import (
    BALL,
    GOOD,
    POOR,
    TUNING,
    WALKER,
    WIDTH,
    figure,
    first_tracking,
    settled,
    standing,
)

from sparse_tracker_ros.appearance.warps import box_of

FRAME = 1 / 30
HERE = figure(200, shape=BALL)
NOBODY = standing()
PLACE_BLIND = replace(TUNING, near_odds=TUNING.far_odds)  # A margin is the odds over `far_odds`.
SPEED = 40.0  # Pixels a second
STRANGER = GOOD - max(TUNING.dips[1], TUNING.crowd_drop) - 0.5  # Good odds, but not the usual.
BYSTANDER = figure(120, 140, odds=max(TUNING.crowd_odds[1], TUNING.look_alike_odds) + 0.5)


def here(odds):
    return standing(figure(200, odds=odds, shape=BALL))


def lost_for(seconds, **settings):
    scene = settled(here(GOOD), **settings)
    assert not any(step.is_tracking for step in scene.play(seconds, NOBODY))
    return scene


def path(time):
    return 100 + SPEED * time


def walker(time):
    return [figure(path(time))]


def crowd(time):
    return [*walker(time), BYSTANDER]


# Keeping, losing and learning

@pytest.mark.parametrize('excess, state', [(0.1, 'tracking'), (-0.1, 'lost')])
def test_one_frame_below_the_threshold_loses_the_target(excess, state):
    step, = settled(here(GOOD)).play(FRAME, here(TUNING.lost_below + excess))
    assert step.result.state == state
    assert (step.result.confidence > 0.5) == step.is_tracking == (step.result.search is None)


def test_confidence_rises_with_the_odds():
    confidences = [settled(here(GOOD)).play(FRAME, here(odds))[0].result.confidence
                   for odds in (POOR, TUNING.lost_below - 0.5, TUNING.lost_below + 0.5, GOOD)]
    assert confidences == sorted(set(confidences))


def test_a_doubtful_target_is_followed_and_never_learnt():
    scene = settled(here(GOOD))
    steps = scene.play(3, here((TUNING.lost_below + TUNING.learn_above) / 2))
    assert all(step.is_tracking for step in steps)
    assert not any(step.is_learnt or step.is_learnt_by_method for step in steps)
    assert all(step.is_learnt and step.is_learnt_by_method for step in scene.play(1, here(GOOD)))


def test_a_sudden_fall_in_the_odds_is_learnt_only_once_it_has_become_usual():
    odds = (TUNING.learn_above + GOOD - TUNING.learn_within) / 2
    steps = settled(here(GOOD)).play(2 * TUNING.usual_odds_memory, here(odds))
    assert all(step.is_tracking for step in steps)
    assert not steps[0].is_learnt and steps[-1].is_learnt


def test_without_recovery_only_the_method_learns_in_doubt_and_nothing_is_scanned():
    steps = settled(here(GOOD), recover=False).play(1, here(POOR))
    assert all(step.is_learnt_by_method for step in steps)
    assert not any(step.is_tracking or step.is_learnt or step.scans for step in steps)


# Proof

@pytest.mark.parametrize('seconds', [0.3, 0.9])
def test_a_weaker_candidate_needs_longer_to_prove_itself(seconds):
    scene = lost_for(1, tuning=PLACE_BLIND)
    start = scene.time
    steps = scene.play(2, here(TUNING.far_odds + TUNING.proof / seconds))
    taken = first_tracking(steps)
    assert 0.5 * seconds < taken.time - start < seconds + 4 * FRAME
    assert not any(step.is_learnt or step.is_learnt_by_method
                   for step in steps if step.time <= taken.time)


def test_glimpses_do_not_add_up_to_proof():
    scene = lost_for(1, tuning=PLACE_BLIND)
    for _ in range(10):
        steps = scene.play(0.3, here(TUNING.far_odds + TUNING.proof)) + scene.play(FRAME, NOBODY)
        assert not any(step.is_tracking for step in steps)


def test_proof_does_not_pass_from_one_object_to_another():
    scene = lost_for(1, tuning=PLACE_BLIND)
    for x in (200, 260) * 4:
        steps = scene.play(0.3, standing(figure(x, odds=TUNING.far_odds + TUNING.proof,
                                                shape=BALL)))
        assert not any(step.is_tracking for step in steps)
        assert steps[-1].reason == 'not yet confirmed'


def test_a_target_found_far_away_does_not_get_the_velocity_of_its_leap():
    taken = first_tracking(lost_for(0.3).play(2, standing(figure(560, 60, shape=BALL))))
    assert taken.result.box.centre == (560, 60)
    assert taken.result.velocity == pytest.approx((0, 0), abs=1)


@pytest.mark.parametrize('seconds', [0.3, 10])
@pytest.mark.parametrize('shape', [BALL, WALKER])
def test_a_look_alike_that_stood_beside_the_target_is_not_taken(shape, seconds):
    twin = figure(280, shape=shape)
    scene = settled(standing(figure(200, shape=shape), twin))
    assert not any(step.is_tracking for step in scene.play(seconds, standing(twin)))


# A crossing in a crowd

def dragged(start):
    """Return a script in which someone crosses in front, and the box holds some of each."""
    return lambda time: [figure(path(start) - SPEED / 2 * (time - start), odds=STRANGER),
                         BYSTANDER]


def test_a_dip_in_a_crowd_is_not_learnt_and_hardly_turns_the_filter():
    scene = settled(crowd)
    steps = scene.play(0.2, dragged(scene.time))
    assert steps[0].is_tracking
    assert not any(step.is_learnt or step.is_learnt_by_method for step in steps)
    assert steps[-1].result.velocity[0] > 0.7 * SPEED


def test_the_same_dip_is_believed_when_nobody_else_is_about():
    scene = settled(walker)
    script = dragged(scene.time)
    steps = scene.play(0.6, lambda time: script(time)[:1])
    assert all(step.is_tracking for step in steps) and steps[-1].is_learnt
    assert steps[-1].result.velocity[0] < 0


def test_a_hidden_walker_is_predicted_to_walk_on():
    scene = settled(crowd)
    start, steps = scene.time, scene.play(0.5, standing(BYSTANDER))
    assert not any(step.is_tracking for step in steps)
    places = [step.result.search.predicted.centre[0] for step in steps]
    assert places == sorted(set(places))
    assert places[-1] - path(start) == pytest.approx(SPEED * 0.5, rel=0.3)


@pytest.mark.parametrize('rate', [10, 30, 60])
def test_after_a_crossing_the_stranger_is_refused_and_the_target_taken_back(rate):
    scene = settled(crowd, rate=rate)
    start = scene.time
    scene.play(0.2, dragged(start))
    scene.play(0.2, standing(BYSTANDER))

    def others(time):
        return [figure(path(start) - SPEED * (time - start), odds=STRANGER), BYSTANDER]

    refused = scene.play(0.5, others)
    assert not any(step.is_tracking for step in refused)
    assert refused[-1].result.search.candidate == box_of(others(scene.time)[0].warp)

    # It looks no better than the stranger, so its place alone decides.
    steps = scene.play(1, lambda time: [figure(path(time), odds=STRANGER), *others(time)])
    assert first_tracking(steps).time - refused[-1].time < 0.4
    assert all(step.x == pytest.approx(path(step.time)) for step in steps if step.is_tracking)
    assert first_tracking(steps).result.velocity[0] > SPEED / 2


def test_a_target_followed_unbroken_off_its_course_is_taken_back_sooner():
    def seconds_lost(hidden_seconds):
        scene = settled(crowd)
        start = scene.time
        # A step aside, with odds that fall short by less than a lead may.
        aside = standing(figure(path(start), 240 + 50, GOOD - TUNING.crowd_drop - 1), BYSTANDER)
        steps = scene.play(FRAME, aside)
        if hidden_seconds:
            steps += scene.play(hidden_seconds, standing(BYSTANDER))
        steps += scene.play(TUNING.caution_seconds[1] + 1, aside)
        assert not steps[0].is_tracking
        return first_tracking(steps).time - start

    unbroken = seconds_lost(0)
    assert unbroken < TUNING.caution_seconds[1] / TUNING.unbroken_caution + 0.2
    assert unbroken < seconds_lost(2 * FRAME)


# The image's edge

def leaving(time):
    return [figure(WIDTH - 3 * SPEED + SPEED * time)]


def test_a_target_that_walks_out_is_lost_at_the_edge_and_predicted_beyond_it():
    steps = settled(leaving).play(2, leaving)
    limit = WIDTH - TUNING.edge * WALKER[0]
    assert all(step.is_tracking == (leaving(step.time)[0].warp[0] <= limit) for step in steps)
    assert steps[-1].result.search.predicted.centre[0] > WIDTH


def test_while_it_is_outside_a_passer_by_at_the_edge_is_refused_and_its_return_is_not():
    def others(time):
        return [BYSTANDER._replace(warp=figure(WIDTH - 100, 140).warp)]

    scene = settled(lambda time: leaving(time) + others(time))
    scene.play(1.5, lambda time: leaving(time) + others(time))
    odds = min(BYSTANDER.odds + TUNING.outside_margin, GOOD - TUNING.crowd_drop) - 1
    assert not any(step.is_tracking
                   for step in scene.play(5, standing(figure(WIDTH - 20, odds=odds))))
    assert first_tracking(scene.play(1, standing(figure(WIDTH - 20)))).x == WIDTH - 20


# Candidates that a caller strikes out

@pytest.mark.parametrize('recover', [True, False])
def test_with_every_candidate_struck_out_it_coasts_and_learns_nothing(recover):
    scene = settled(walker, recover=recover)
    steps = scene.play(0.4, walker, strike_out=True)
    for step in steps:
        assert not (step.is_tracking or step.is_learnt or step.is_learnt_by_method)
        assert step.result.search[1:] == (None, 'no candidate')
        assert step.x == pytest.approx(path(step.time), abs=WALKER[0] / 4)
    assert scene.play(0.3, walker)[-1].is_tracking


def test_striking_out_a_lead_takes_its_proof_away():
    scene, weak = lost_for(1, tuning=PLACE_BLIND), here(TUNING.far_odds + TUNING.proof)
    for _ in range(10):
        steps = scene.play(0.3, weak) + scene.play(FRAME, weak, strike_out=True)
        assert not any(step.is_tracking for step in steps)


# Reasons

SWOLLEN = math.exp(TUNING.resize_speed + (GOOD - TUNING.near_odds) / TUNING.resize_cost)
WEAK = (TUNING.near_odds + TUNING.far_odds) / 2


@pytest.mark.parametrize('reason, candidate', [
    ('poor match', figure(200, odds=TUNING.near_odds - 1, shape=BALL)),
    ('too far from the prediction', figure(290, 330, odds=WEAK, shape=BALL)),
    ('wrong size', figure(200, shape=(BALL[0] * SWOLLEN, BALL[1] * SWOLLEN))),
    ('not yet confirmed', figure(200, odds=TUNING.far_odds + TUNING.proof, shape=BALL)),
])
def test_the_search_names_the_candidate_and_what_it_lacks(reason, candidate):
    step, = lost_for(TUNING.absence_seconds).play(FRAME, standing(candidate))
    assert step.result.search.candidate == box_of(candidate.warp)
    assert step.result.search.predicted == pytest.approx(box_of(HERE.warp))
    assert step.reason == reason and step.result.confidence <= 0.5


def test_a_blank_place_is_refused_whatever_its_odds():
    step, = settled(here(GOOD)).play(FRAME, standing(HERE._replace(is_blank=True)))
    assert step.result.search[1:] == (box_of(HERE.warp), 'no texture')


def test_the_search_names_a_look_alike():
    twin = figure(280, shape=BALL)
    step, = settled(standing(HERE, twin)).play(FRAME, standing(twin))
    assert step.result.search[1:] == (box_of(twin.warp), 'a known look-alike')
    moved = figure(200, 310, shape=BALL)
    step, = settled(standing(HERE, twin)).play(FRAME, standing(moved))
    assert step.result.search[1:] == (box_of(moved.warp), 'no better than a look-alike')


def test_the_search_names_the_edge_of_the_image():
    steps = settled(leaving).play(1, leaving)
    assert next(step for step in steps if not step.is_tracking).reason == 'leaving the image'
