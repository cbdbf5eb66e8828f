"""Select config/shared_memory.xml for a process that publishes raw images."""

from importlib.metadata import version
import os
from pathlib import Path

VARIABLES = ('FASTRTPS_DEFAULT_PROFILES_FILE', 'FASTDDS_DEFAULT_PROFILES_FILE')
_KILTED_RCLPY = 9  # Which renamed the variable


def use_large_segment() -> None:
    """Call this before ROS starts. It does nothing if the user has set Fast DDS up themselves.

    One image overflows the stock segment, and delays the small messages sent beside it.
    """
    if any(map(os.getenv, (*VARIABLES, 'FASTDDS_BUILTIN_TRANSPORTS'))):
        return
    variable = VARIABLES[int(version('rclpy').split('.')[0]) >= _KILTED_RCLPY]
    # Beside the package in a checkout, and under the prefix in an install.
    above = Path(__file__).resolve().parents[3:]
    for folder in (above[0], *(prefix / 'share' / 'sparse_tracker_ros' for prefix in above)):
        if (profile := folder / 'config' / 'shared_memory.xml').is_file():
            os.environ[variable] = str(profile)
            return
