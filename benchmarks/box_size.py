"""Time boxes from 12 to 1,000 pixels a side, and one of 500x10, in frames of one size."""

from benchmarks.timing import parse_arguments, time_frames
from sparse_tracker_ros.evaluation.processes import use_one_thread
from sparse_tracker_ros.evaluation.reports.tables import markdown_table
from sparse_tracker_ros.media.synthetic import SyntheticClip

FRAME_SIZE = (1920, 1440)
BOX_SIZES = [(12, 12), (40, 40), (100, 100), (300, 300), (1000, 1000), (500, 10)]


def main() -> None:
    arguments = parse_arguments(__doc__, frames=31)
    use_one_thread()
    clips = [SyntheticClip(FRAME_SIZE, size) for size in BOX_SIZES]
    rows = []
    for name in arguments.trackers:
        timings = [time_frames(name, clip.frame, clip.box(0), arguments.frames) for clip in clips]
        means = [timing.updates.mean() for timing in timings]
        rows.append([name, *(f'{mean:.2f}' for mean in means), f'{max(means) / min(means):.2f}',
                     f'{max(timing.init for timing in timings):.0f}',
                     str(sum(timing.lost.sum() for timing in timings))])
    print(markdown_table(
        ['Tracker', *(f'{width}x{height} ms' for width, height in BOX_SIZES),
         'Slowest / fastest', 'Slowest init ms', 'Frames lost'], rows))


if __name__ == '__main__':
    main()
