from contextlib import suppress
import math

from hypothesis import given, settings
from hypothesis import strategies as st
import pytest

from docs.generate import wanted_files
from sparse_tracker_ros import create_tracker
from sparse_tracker_ros.stream.settings import PARAMETERS, read_value, tracker_arguments


def test_the_config_and_the_docs_are_in_step_with_the_declarations():
    stale = [path.name for path, text in wanted_files().items()
             if path.read_text(encoding='utf-8') != text]
    assert not stale, 'run: python -m docs.generate'


@pytest.mark.parametrize('name, typed, meant', [
    ('lost_timeout', 5, 5.0), ('lost_timeout', ' 1e1', 10.0), ('seed', 3.0, 3), ('seed', '3', 3),
    ('publish_tf', 'True', True), ('publish_tf', 0, False),
    ('tracker', 'MultiScale', 'multiscale'),
    ('depth_transport', 'compressed_depth', 'compressedDepth'),
    ('reliability', 'Best effort', 'best_effort'), ('camera_frame', '/Camera_1', 'Camera_1'),
])
def test_a_value_means_the_same_however_it_is_typed(name, typed, meant):
    value = read_value(PARAMETERS[name], typed)
    assert (value, type(value)) == (meant, type(meant))


@pytest.mark.parametrize('name, typed', [
    ('target_height', '1,7'), ('target_height', True), ('seed', 0.5), ('publish_tf', 2),
    ('camera_frame', 7), ('tracker', ['mil']),
])
def test_an_ambiguous_value_is_refused_by_name(name, typed):
    with pytest.raises(ValueError, match=f'^{name} must be'):
        read_value(PARAMETERS[name], typed)


@settings(max_examples=200)
@given(st.sampled_from(list(PARAMETERS.values())),
       st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.lists(st.floats()))
def test_any_value_is_read_into_its_range_or_refused(declared, typed):
    with suppress(ValueError):
        value = read_value(declared, typed)
        assert type(value) is declared.type
        assert declared.low is None or math.isfinite(value) and (
            declared.low <= value <= declared.high)


def test_only_the_chosen_trackers_options_reach_it():
    values = {name: declared.default for name, declared in PARAMETERS.items()}
    values.update({'tracker': 'multiscale', 'multiscale.recover': False})
    assert create_tracker(**tracker_arguments(values)).options.recover is False
