"""Time the whole `track` command, start-up included, beside a loop that decodes and tracks."""

from pathlib import Path
import subprocess
import sys
from tempfile import TemporaryDirectory
import time

from benchmarks.bag_writing import write_bag
from benchmarks.timing import parse_arguments
from sparse_tracker_ros import Box, create_tracker
from sparse_tracker_ros.cli.track import open_source
from sparse_tracker_ros.evaluation.processes import use_one_thread
from sparse_tracker_ros.evaluation.reports.tables import markdown_table
from sparse_tracker_ros.evaluation.runs import run_tracker
from sparse_tracker_ros.media.synthetic import SyntheticClip
from sparse_tracker_ros.media.video import VideoWriter
from sparse_tracker_ros.tracking import DEFAULT_TRACKER


def loop_seconds(name: str, source: Path, box: Box) -> float:
    """Return the time to decode and track, with everything loaded."""
    tracker, frames = create_tracker(name), open_source(str(source))
    tracker.warm_up()
    start = time.perf_counter()
    run_tracker(tracker, (frame.image for frame in frames), box)
    return time.perf_counter() - start


def command_seconds(name: str, source: Path, box: Box) -> float:
    """Return the time that a user waits for `track`."""
    start = time.perf_counter()
    subprocess.run([sys.executable, '-m', 'sparse_tracker_ros', 'track', source, '--tracker', name,
                    '--box', ','.join(map(str, box)), '--output', source.with_suffix('.csv')],
                   check=True)
    return time.perf_counter() - start


def main() -> None:
    arguments = parse_arguments(__doc__, frames=1800, trackers=[DEFAULT_TRACKER])
    use_one_thread()
    clip = SyntheticClip((1920, 1080), (160, 160), arguments.frames)
    rows = []
    with TemporaryDirectory() as folder:
        video = Path(folder, 'video.mp4')
        with VideoWriter(video) as writer:
            for image, _ in clip:
                writer.write(image)
        bag = write_bag(Path(folder, 'bag'), (image for image, _ in clip), {'/image': 'jpeg'})
        for name in arguments.trackers:
            for label, source in (('1080p MPEG-4 video', video), ('1080p JPEG in MCAP', bag)):
                loop = loop_seconds(name, source, clip.box(0))
                command = command_seconds(name, source, clip.box(0))
                rows.append([name, label, str(len(clip)), f'{loop:.1f}', f'{command:.1f}',
                             f'{command / loop:.2f}'])
    print(markdown_table(['Tracker', 'Source', 'Frames', 'Decode and track s', 'track s',
                          'Ratio'], rows))


if __name__ == '__main__':
    main()
