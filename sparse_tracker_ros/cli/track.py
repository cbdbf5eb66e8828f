"""Follow one target through a recording, and write a row for each frame."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import chain
import logging
from pathlib import Path
import sys

from tqdm import tqdm

from sparse_tracker_ros import Box, Result, State
from sparse_tracker_ros.geometry import checked_box
from sparse_tracker_ros.media.bags import BagReader, is_bag
from sparse_tracker_ros.media.drawing import draw_result
from sparse_tracker_ros.media.video import Frame, VideoReader, VideoWriter
from sparse_tracker_ros.tracking.tracker import NOMINAL_RATE, Tracker

CSV_HEADER = 'frame,time,x,y,width,height,confidence,state'

# A longer gap between frames widens the search, as it does in the node.
_LONG_GAP = 1.5 / NOMINAL_RATE
# Some containers only estimate their length.
_COMPLETE_SHARE = 0.98

_log = logging.getLogger(__name__)


def open_source(source: str, topic: str | None = None) -> BagReader | VideoReader:
    """Open a bag, a video, a folder of images or a webcam."""
    if is_bag(Path(source)):
        return BagReader(Path(source), topic)
    reader = VideoReader(source)
    if topic:
        raise ValueError(f'--topic is for bags, and {source} is not one')
    return reader


def follow(tracker: Tracker, frames: Iterable[Frame], box: Box) -> Iterator[tuple[Frame, Result]]:
    """Start on `box` in the first frame, and yield every frame with its result."""
    previous = None
    for frame in frames:
        if previous is None:
            box = checked_box(box, frame.image.shape[1], frame.image.shape[0])
            tracker.init(frame.image, box)
            yield frame, Result(box, box.corners, 1.0, State.TRACKING)
        else:
            gap = frame.time - previous
            yield frame, tracker.update(frame.image, dt=gap if gap > _LONG_GAP else None)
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
        rows = stack.enter_context(csv_path.open('w')) if csv_path else sys.stdout
        print(CSV_HEADER, file=rows)
        progress = stack.enter_context(tqdm(chain([first], results), total=source.frame_count,
                                            unit='frame', disable=rows.isatty() or None))
        for frame, result in progress:
            pixels = ','.join(f'{value:.2f}' for value in result.box)
            rows.write(f'{count},{frame.time:.6f},{pixels},{result.confidence:.3f},'
                       f'{result.state}\n')
            rows.flush()
            count += 1
            if video:
                video.write(draw_result(frame.image, result))
    if source.frame_count and count < _COMPLETE_SHARE * source.frame_count:
        _log.warning(f'only {count} of the {source.frame_count} frames that the source declares '
                     'could be read')
