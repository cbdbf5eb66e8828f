"""The trackers that a command runs, ours or OpenCV's, in a form that a worker can be sent."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sparse_tracker_ros import create_tracker
from sparse_tracker_ros.evaluation.peers import PEERS, Peer
from sparse_tracker_ros.evaluation.runs import AnyTracker


@dataclass(frozen=True)
class Contender:
    """A tracker's name, with the keywords for `create_tracker` or the folder of its weights."""

    name: str
    options: dict[str, Any] = field(default_factory=dict)
    weights: Path | None = None

    @property
    def is_peer(self) -> bool:
        """Whether it is OpenCV's, and so takes no seed."""
        return self.name in PEERS

    def create(self, seed: int) -> AnyTracker:
        """Return a new tracker whose first frames pay for no compilation."""
        if self.is_peer:
            return Peer(self.name, self.weights)
        tracker = create_tracker(self.name, seed=seed, **self.options)
        tracker.warm_up()
        return tracker


def by_seed(contenders: list[Contender], seeds: list[int]) -> dict[int, list[Contender]]:
    """Return the trackers to run with each seed. A peer runs only with the first."""
    for contender in contenders:
        contender.create(seeds[0])  # Refuse bad settings, and compile, before any worker starts.
    seeded = [contender for contender in contenders if not contender.is_peer]
    return {seeds[0]: contenders} | {seed: seeded for seed in seeds[1:] if seeded}
