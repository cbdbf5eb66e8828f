"""Nothing on a wall says where a box belongs, so it stays where it was drawn or is lost."""

import math

import numpy as np
import pytest

from sparse_tracker_ros import Box, create_tracker
from sparse_tracker_ros.tracking import TRACKERS

BOX = Box(130, 80, 60, 80)
ROWS, COLUMNS = np.mgrid[:240, :320, :3][:2]
FLAT, SHADED = np.full(ROWS.shape, 140), 80 + 0.3 * COLUMNS + 0.1 * ROWS
# The wall, and the deviation of the sensor's noise.
WALLS = {
    'blank': (FLAT, 0),
    'noisy': (FLAT, 3),
    'very noisy': (FLAT, 10),
    'shaded': (SHADED, 0),
    'shaded and noisy': (SHADED, 3),
    'lit by a lamp': (200 - ((COLUMNS - 110)**2 + (ROWS - 60)**2) / 600, 3),
}


@pytest.mark.parametrize('name', TRACKERS)
@pytest.mark.parametrize('wall', WALLS)
def test_a_box_on_a_wall_is_never_tracking_elsewhere(name, wall):
    (paint, noise), rng = WALLS[wall], np.random.default_rng(0)

    def image():
        return (paint + noise * rng.standard_normal(paint.shape, np.float32)).astype(np.uint8)

    tracker = create_tracker(name)
    tracker.init(image(), BOX)
    results = [tracker.update(image(), 1 / 15) for _ in range(45)]
    assert max((math.dist(result.box.centre, BOX.centre) for result in results
                if result.state == 'tracking'), default=0) < 5
