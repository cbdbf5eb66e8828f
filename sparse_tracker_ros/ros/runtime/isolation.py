"""Keep the demo, the tests and the benchmarks off the network and away from real robots."""

import atexit
import os
import socket

# The upper of the two ranges whose ports Linux never hands out; robots mostly use the lower.
PRIVATE_DOMAINS = range(215, 233)


def enter_private_domain() -> None:
    """Confine ROS, in this process and its children, to this host and a domain of its own."""
    os.environ['ROS_DOMAIN_ID'] = str(_claim_domain())
    os.environ['ROS_AUTOMATIC_DISCOVERY_RANGE'] = 'LOCALHOST'
    if os.environ.get('ROS_DISTRO') == 'humble':
        os.environ['ROS_LOCALHOST_ONLY'] = '1'
    for way_out in ('ROS_DISCOVERY_SERVER', 'ROS_STATIC_PEERS'):
        os.environ.pop(way_out, None)


def _claim_domain() -> int:
    """Return a domain that no other caller holds, and hold it until this process ends."""
    claim = socket.socket()
    atexit.register(claim.close)
    for domain in PRIVATE_DOMAINS:
        try:
            # DDS uses this port over UDP only, so its TCP twin can serve as a lock.
            claim.bind(('127.0.0.1', 7400 + 250 * domain))
        except OSError:
            continue
        return domain
    raise OSError(f'all {len(PRIVATE_DOMAINS)} private ROS domains are in use; try again later')
