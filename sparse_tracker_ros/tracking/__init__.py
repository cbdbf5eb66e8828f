"""The table of trackers."""

from typing import Any

from sparse_tracker_ros.methods.fused import Fused
from sparse_tracker_ros.methods.method import Method
from sparse_tracker_ros.methods.mil.method import Mil
from sparse_tracker_ros.methods.multiscale.method import Multiscale
from sparse_tracker_ros.options import RunOptions, describe
from sparse_tracker_ros.tracking.tracker import Tracker

TRACKERS: dict[str, type[Method]] = {
    'fused': Fused,
    'multiscale': Multiscale,
    'mil': Mil,
}
DEFAULT_TRACKER = 'fused'


def create_tracker(name: str = DEFAULT_TRACKER, *, seed: int = 0, threads: int = 1,
                   **options: Any) -> Tracker:
    """Return the named tracker. Other keywords set its options; a bad one raises ValueError."""
    if not isinstance(name, str) or name not in TRACKERS:
        raise ValueError(f'unknown tracker {name!r}: choose from {", ".join(TRACKERS)}')
    method = TRACKERS[name]
    known = [declared.name for declared in describe(method.Options)]
    for given in options:
        if given not in known:
            raise ValueError(f'{name} has no option {given!r}: it has {", ".join(known)}')
    return Tracker(method, method.Options(**options), RunOptions(seed, threads), method.TUNING)
