"""Run the command line as `python -m sparse_tracker_ros`."""

import sys

from sparse_tracker_ros.cli.main import main

if __name__ == '__main__':
    sys.exit(main())
