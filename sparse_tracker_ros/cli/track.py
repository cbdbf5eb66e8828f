"""Follow a target through a recording, and write a CSV."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from itertools import chain
import logging
from pathlib import Path
import re
import sys
from typing import TextIO

from tqdm import tqdm

from sparse_tracker_ros import Box, Result, State, create_tracker
from sparse_tracker_ros.cli.arguments import SEED, THREADS, add_options, reporting, tracker_options
from sparse_tracker_ros.cli.outputs import CSV_HEADER, prepare_outputs
from sparse_tracker_ros.geometry import checked_box, parse_box
from sparse_tracker_ros.media.bags.reader import BagReader, is_bag
from sparse_tracker_ros.media.drawing import draw_result
from sparse_tracker_ros.media.files import files_in, writing_to
from sparse_tracker_ros.media.image_series import IMAGE_SUFFIXES
from sparse_tracker_ros.media.video import TimedImage, VideoReader, VideoWriter
from sparse_tracker_ros.tracking import DEFAULT_TRACKER, TRACKERS
from sparse_tracker_ros.tracking.tracker import Tracker

OPERANDS = 'SOURCE --box X,Y,W,H'

# Some containers only estimate their length.
_COMPLETE_SHARE = 0.98

_log = logging.getLogger(__name__)


def add_arguments(parser: ArgumentParser) -> None:
    # Otherwise argparse takes a box such as -10,20,50,60 for an option.
    parser._negative_number_matcher = re.compile(r'-[\d.]')
    parser.add_argument('source', metavar='SOURCE',
                        help='A video, a folder of images, a ROS 2 bag, or a webcam number.')
    parser.add_argument('--box', required=True, type=reporting(parse_box), metavar='X,Y,W,H',
                        help='The target in the first frame, in pixels from the top-left, from 0.')
    parser.add_argument('-o', '--output', type=Path, metavar='FILE',
                        help='The CSV file. Default: standard output.')
    parser.add_argument('--video', type=Path, metavar='FILE', help='Also save an annotated video.')
    parser.add_argument('--topic', help="The bag's image topic, if it has several.")
    parser.add_argument('--tracker', choices=TRACKERS, default=DEFAULT_TRACKER,
                        help=f'Default: {DEFAULT_TRACKER}.')
    add_options(parser, SEED, THREADS)


def run(arguments: Namespace) -> None:
    name = arguments.tracker
    tracker = create_tracker(name, seed=arguments.seed, threads=arguments.threads,
                             **tracker_options(arguments, [name])[name])
    source = open_source(arguments.source, arguments.topic)
    # A linked file may have labels beside either of its names.
    clips = [file.parent for first in source.files[:1] for file in (first, first.resolve())]
    images = (image for clip in clips for image in files_in(clip, IMAGE_SUFFIXES))
    prepare_outputs([arguments.output, arguments.video], chain(source.files, images), clips)
    track(source, tracker, arguments.box, arguments.output, arguments.video)


def open_source(source: str, topic: str | None = None) -> BagReader | VideoReader:
    """Open a bag, a video, a folder of images or a webcam."""
    if is_bag(path := Path(source).expanduser()):
        return BagReader(path, topic)
    reader = VideoReader(source)
    if topic:
        raise ValueError(f'--topic is for bags, and {source} is not one')
    return reader


def follow(tracker: Tracker, frames: Iterable[TimedImage],
           box: Box) -> Iterator[tuple[TimedImage, Result]]:
    """Start on `box` in the first frame, and yield every frame with its result."""
    previous = None
    for frame in frames:
        if previous is None:
            box = checked_box(box, frame.image.shape[1], frame.image.shape[0])
            tracker.init(frame.image, box)
            yield frame, Result(box, box.corners, 1.0, State.TRACKING)
        else:
            # Stamps that stand still or jump back do not tell how much time has passed.
            gap = frame.time - previous
            yield frame, tracker.update(frame.image, dt=gap if gap > 0 else None)
        previous = frame.time


def track(source: BagReader | VideoReader, tracker: Tracker, box: Box, csv_path: Path | None,
          video_path: Path | None) -> None:
    """Write the CSV, to standard output if it has no path, and the annotated video if it has."""
    results = follow(tracker, source, box)
    count = 0
    with ExitStack() as stack:
        video = stack.enter_context(VideoWriter(video_path, source.rate)) if video_path else None
        # A refused box must not cost the user the results of an earlier run.
        first = next(results)
        rows = stack.enter_context(_Rows(csv_path, is_only_output=video is None))
        rows.write(CSV_HEADER)
        progress = stack.enter_context(tqdm(chain([first], results), total=source.frame_count,
                                            unit='frame', disable=rows.file.isatty() or None))
        for frame, result in progress:
            pixels = ','.join(f'{value:.2f}' for value in result.box)
            rows.write(f'{count},{frame.time:.6f},{pixels},{result.confidence:.3f},{result.state}')
            count += 1
            if video:
                video.write(draw_result(frame.image, result))
    if source.frame_count and count < _COMPLETE_SHARE * source.frame_count:
        _log.warning(f'only {count} of the {source.frame_count} frames that the source declares '
                     'could be read')


class _Rows:
    """The CSV, in a file or on standard output. Use it with `with`."""

    def __init__(self, path: Path | None, is_only_output: bool) -> None:
        self._path, self._is_only_output = path, is_only_output
        self.file: TextIO = path.open('w') if path else sys.stdout

    def __enter__(self) -> _Rows:
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        if self._path:
            # Closing repeats a write that failed, and would hide its report.
            with suppress(OSError) if error else writing_to(self._path):
                self.file.close()

    def write(self, row: str) -> None:
        """Write one line at once, so that an interrupted run keeps it."""
        try:
            with writing_to(self._path or 'standard output'):
                self.file.write(row + '\n')
                self.file.flush()
        except BrokenPipeError:
            if self._is_only_output:
                raise
            raise OSError('the reader of the rows has gone, so the video ends early') from None
