"""What a pipeline tells the program around it."""

from sparse_tracker_ros.stream.live_tracker import TrackedImage
from sparse_tracker_ros.stream.locator import Fix, Locator


class Listener:
    """Ignores everything: override what you need."""

    @property
    def wants_positions(self) -> bool:
        """Whether a box without a position is worth a warning."""
        return True

    def on_state(self, state: str) -> None:
        """Hear that the state has changed to idle, tracking or lost."""

    def on_target(self, target_id: str) -> None:
        """Hear the id of a new target, or '' once there is none."""

    def on_choice(self, target_id: str) -> None:
        """Hear the id of a target that someone chose, or '' for a reset."""

    def on_result(self, tracked: TrackedImage) -> None:
        """Hear the newest image's result, lost or not, before any other work is done."""

    def on_fix(self, fix: Fix) -> None:
        """Hear a box's position, which may have waited for its depth."""

    def on_seen(self, tracked: TrackedImage, locator: Locator) -> None:
        """Hear of a box again, once the locator has used all the depth that has come."""
