"""Compare `threads=2` with the default, and count the cores that each keeps busy.

OpenCV and BLAS keep their own settings here, as they do in a user's program.
"""

import time

import numpy as np

from benchmarks.timing import REPEATS, parse_arguments
from sparse_tracker_ros import create_tracker
from sparse_tracker_ros.evaluation.reports.tables import markdown_table
from sparse_tracker_ros.evaluation.runs import run_tracker
from sparse_tracker_ros.media.synthetic import SyntheticClip

# Time for any threads that the set-up woke to stop spinning.
SETTLE_SECONDS = 0.3


def main() -> None:
    arguments = parse_arguments(__doc__, frames=120)
    images, boxes = zip(*SyntheticClip(length=arguments.frames))
    rows = []
    for name in arguments.trackers:
        times, cores, answers = np.zeros((REPEATS, 2)), np.zeros((REPEATS, 2)), []
        for repeat, extra_threads in np.ndindex(times.shape):
            tracker = create_tracker(name, threads=1 + extra_threads)
            tracker.warm_up()
            time.sleep(SETTLE_SECONDS)
            start = time.process_time()
            run = run_tracker(tracker, images, boxes[0])
            cores[repeat, extra_threads] = (time.process_time() - start) / run.seconds.sum()
            times[repeat, extra_threads] = 1000 * run.seconds[1:].mean()
            answers.append(run.boxes)
        one, two = times.min(axis=0)
        is_same = all(np.array_equal(answer, answers[0]) for answer in answers)
        rows.append([name, f'{one:.2f}', f'{two:.2f}', f'{one / two:.2f}',
                     'yes' if is_same else 'NO', *(f'{busy:.2f}' for busy in cores.max(axis=0))])
    print(markdown_table(
        ['Tracker', 'Default ms', 'threads=2 ms', 'Speed-up',
         'Same boxes', 'Cores busy by default', 'With threads=2'], rows))


if __name__ == '__main__':
    main()
