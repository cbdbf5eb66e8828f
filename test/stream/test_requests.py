"""Choices, a detector's boxes and resets, and the ids that come of them."""

from hypothesis import given, settings
from hypothesis import strategies as st
import pytest
from scripted_stream import BOX, EPOCH, Stream

from sparse_tracker_ros import Box, State

STRANGER = Box(5, 5, 20, 40)


def test_a_choice_waits_for_its_image_but_only_a_moment():
    stream = Stream()
    stream.choose(BOX, stream.show() + 1 / 32)
    assert not stream.answers
    stream.choose(STRANGER, stream.show() + 5)
    stream.wait(0.25)
    assert [answer.is_accepted for answer in stream.answers] == [True, False]
    assert stream.tracker.inits == [1]


def test_of_two_choices_the_later_stands_although_the_earlier_had_to_wait():
    stream = Stream()
    stream.choose(STRANGER, stream.show() + 1 / 32)
    stream.choose(BOX)
    stream.show()
    assert (stream.tracker.box, stream.choices) == (BOX, ['1', '2'])


def test_a_waiting_detection_does_not_replace_a_choice():
    stream = Stream()
    stream.offer(STRANGER, stream.show() + 1 / 32)
    stream.choose(BOX)
    stream.show()
    assert (stream.tracker.box, stream.ids) == (BOX, ['', '1'])


@pytest.mark.parametrize('state', list(State))
@pytest.mark.parametrize('box', [STRANGER, BOX._replace(height=20)], ids=['stranger', 'part'])
def test_a_detection_never_replaces_or_harms_the_target(state, box):
    stream = Stream().start()
    stream.tracker.state = state
    stamps = [stream.show() for _ in range(10)]
    for stamp in (0.0, stamps[2]):
        stream.offer(box, stamp)
    stream.show()
    assert (stream.tracker.inits, stream.ids, stream.refusals) == ([0], ['', '1'], [])


def test_a_reset_drops_waiting_requests_and_holds_until_a_choice():
    stream = Stream(lost_timeout=0.1)
    coming = stream.show() + 1 / 32
    stream.offer(BOX, coming)
    stream.choose(BOX, coming)
    stream.pipeline.reset()
    stream.choose(Box(0, 0, 0, 0))
    stream.pipeline.deactivate()
    stream.pipeline.activate()
    stream.offer(BOX, stream.show())
    assert stream.states == ['idle']
    assert 'a reset came' in stream.answers[0].text and 'after a reset' in stream.refusals[-1]

    stream.choose()
    stream.tracker.state = State.LOST
    stream.show(after=0.2)
    stream.offer()
    assert (stream.ids, stream.choices) == (['', '1', '', '2'], ['', '1'])


@settings(max_examples=100)
@given(st.lists(st.tuples(st.sampled_from(['choose', 'offer', 'reset', 'show', 'wait']),
                          st.sampled_from([-0.1, 0.0, 0.05, 9.0])), max_size=12))
def test_in_any_order_each_choice_is_answered_once_and_a_reset_is_never_undone(actions):
    stream, is_reset = Stream(), False
    for action, lead in [('show', 0), *actions, ('wait', 0)]:
        if action in ('choose', 'offer'):
            getattr(stream, action)(BOX, EPOCH + stream.now + lead)
        else:
            {'reset': stream.pipeline.reset, 'show': stream.show,
             'wait': lambda: stream.wait(0.3)}[action]()
        is_reset = action == 'reset' or is_reset and action != 'choose'
        assert not is_reset or stream.states[-1] == 'idle'
    assert len(stream.answers) == sum(action == 'choose' for action, _ in actions)
    assert sum(map(bool, stream.choices)) == sum(answer.is_accepted for answer in stream.answers)
    ids = list(filter(None, stream.ids))
    assert len(set(ids)) == len(ids)
