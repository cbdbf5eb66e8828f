"""Fast DDS's shared memory: enough of it for raw images, and none left behind."""

from contextlib import suppress
from importlib.metadata import version
import os
from pathlib import Path

VARIABLES = ('FASTRTPS_DEFAULT_PROFILES_FILE', 'FASTDDS_DEFAULT_PROFILES_FILE')
_KILTED_RCLPY = 9  # Which renamed the variable


def use_large_segment() -> None:
    """Select config/shared_memory.xml before ROS starts, unless the user has set Fast DDS up.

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


def remove_own_segments() -> None:
    """Free this process's files in /dev/shm, just before an exit that skips Fast DDS's clean-up.

    Fast DDS holds `<name>_el`, an exclusive lock, open for each segment and port that it owns.
    """
    for descriptor in Path('/proc/self/fd').glob('*'):
        with suppress(OSError):
            lock = descriptor.readlink()
            if lock.match('/dev/shm/fast*_el'):
                name = lock.name.removesuffix('_el')
                for owned in (name, f'sem.{name}_mutex', lock.name):
                    lock.with_name(owned).unlink(missing_ok=True)
