"""Settings that must be in the environment before Numba or ROS loads, here and in children."""

import os
from pathlib import Path
import sys

from hypothesis import HealthCheck, settings

ROOT = Path(__file__).resolve().parents[1]

os.environ['NUMBA_BOUNDSCHECK'] = '1'
# Numba's cache does not record bounds checking, so checked kernels need a directory of their own.
os.environ['NUMBA_CACHE_DIR'] = str(ROOT / '.numba_cache' / f'checked-{Path(sys.prefix).name}')

sys.path.insert(0, str(ROOT))
os.environ['PYTHONPATH'] = os.pathsep.join(filter(None, [str(ROOT), os.getenv('PYTHONPATH')]))

settings.register_profile(
    'seeded',
    derandomize=True,
    max_examples=25,
    deadline=None,  # The first example pays for compilation.
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile('seeded')


def pytest_configure():
    from sparse_tracker_ros.ros.runtime.isolation import enter_private_domain

    enter_private_domain()
