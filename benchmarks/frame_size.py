"""Time a target of the same size in pixels in frames of 640x480 and of 3840x2160."""

from benchmarks.timing import parse_arguments, time_frames
from sparse_tracker_ros.evaluation.processes import use_one_thread
from sparse_tracker_ros.evaluation.reports.tables import markdown_table
from sparse_tracker_ros.media.synthetic import SyntheticClip


def main() -> None:
    arguments = parse_arguments(__doc__, frames=80)
    use_one_thread()
    clips = [SyntheticClip(size) for size in ((640, 480), (3840, 2160))]
    rows = []
    for name in arguments.trackers:
        small, large = (time_frames(name, clip.frame, clip.box(0), arguments.frames)
                        for clip in clips)
        small_ms, large_ms = small.updates.mean(), large.updates.mean()
        rows.append([name, f'{small_ms:.2f}', f'{large_ms:.2f}', f'{large_ms / small_ms:.2f}',
                     str(small.lost.sum() + large.lost.sum())])
    print(markdown_table(
        ['Tracker', '640x480 ms', '3840x2160 ms', 'Ratio', 'Frames lost'], rows))


if __name__ == '__main__':
    main()
