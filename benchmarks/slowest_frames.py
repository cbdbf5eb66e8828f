"""Time `init`, the slowest frames and the lost frames, on a clip that keeps losing its target."""

import numpy as np

from benchmarks.timing import parse_arguments, time_frames, with_losses
from sparse_tracker_ros.evaluation.processes import use_one_thread
from sparse_tracker_ros.evaluation.reports.tables import markdown_table, number
from sparse_tracker_ros.media.synthetic import SyntheticClip

FRAME_SIZES = [(640, 480), (1920, 1080)]


def main() -> None:
    arguments = parse_arguments(__doc__, frames=200)
    use_one_thread()
    rows = []
    for name in arguments.trackers:
        for size in FRAME_SIZES:
            clip = SyntheticClip(size)
            init, updates, lost = time_frames(name, with_losses(clip), clip.box(0),
                                              arguments.frames)
            # The frame that takes the target back has searched too.
            searched = lost | np.append(False, lost[:-1])
            tracking = updates[~searched].mean()
            searches = updates[searched] / tracking if searched.any() else np.array([np.nan])
            rows.append([
                name, '{}x{}'.format(*size), f'{init:.0f}', f'{updates.mean():.2f}',
                f'{np.percentile(updates, 99) / updates.mean():.2f}', f'{tracking:.2f}',
                str(lost.sum()), number(searches.mean(), '.2f'), number(searches.max(), '.2f')])
    print(markdown_table(
        ['Tracker', 'Frame', 'Init ms', 'Mean ms', '99% / mean',
         'Tracking ms', 'Frames lost', 'Mean search / tracking',
         'Slowest search / tracking'], rows))


if __name__ == '__main__':
    main()
