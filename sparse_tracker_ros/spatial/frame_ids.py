"""What the names of a camera's coordinate frames give away."""

import re

# A robot's links and world frames (REP 105), Gazebo's scoped sensors, and the frames that depth
# cameras and TurtleBot3 keep beside their optical ones. All have x forward.
_BODY_FRAME = re.compile(
    r'(^|[/_])link\d*($|[/_])|::|(^|/)(base_footprint|map|odom|world)$'
    r'|(rgb|color|depth|infra\d?|left|right)(_camera)?_frame$')


def is_plainly_not_optical(frame_id: str) -> bool:
    """Say whether a name belongs to a frame that does not have z forward and y down."""
    name = frame_id.lower()
    return 'optical' not in name and _BODY_FRAME.search(name) is not None


def is_another_frame(frame_id: str, *known: str) -> bool:
    """Say whether a frame has a name, and it is none of the known ones."""
    return frame_id.lstrip('/') not in ('', *(name.lstrip('/') for name in known))
