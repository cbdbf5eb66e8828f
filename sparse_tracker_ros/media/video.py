"""Read frames from a video, a folder of images or a webcam, and write videos."""

from __future__ import annotations

from collections.abc import Iterator
from fnmatch import fnmatchcase
from itertools import islice
import math
from pathlib import Path
import re
from tempfile import TemporaryFile
import time
from typing import NamedTuple

import cv2
import numpy as np

from sparse_tracker_ros.media.encodings import SteadyStretch
from sparse_tracker_ros.media.files import files_in, plain_name
from sparse_tracker_ros.media.image_series import (
    IMAGE_SUFFIXES,
    in_order,
    one_series,
    read_image,
    times_in_names,
)
from sparse_tracker_ros.media.stated_rate import stated_rate

DEFAULT_RATE = 30.0
# Where OTB and LaSOT, MOTChallenge, and VOT keep a sequence's images.
IMAGE_FOLDERS = ('img', 'img1', 'color', 'ir')
VIDEO_CODECS = {'.avi': 'MJPG', '.mkv': 'mp4v', '.mov': 'mp4v', '.mp4': 'mp4v'}
VIDEO_SUFFIXES = (*VIDEO_CODECS, '.m4v', '.mpg', '.webm')

_SPOOL_QUALITY = 98
# FFmpeg plays a text file as a video of its text.
_TEXT_CODEC = int.from_bytes(b'ansi', 'little')


class TimedImage(NamedTuple):
    """An 8-bit image and its time in seconds."""

    time: float
    image: np.ndarray


def _open_capture(source: Path | int) -> cv2.VideoCapture:
    if isinstance(source, int):
        return cv2.VideoCapture(source)
    with plain_name(source) as name:
        # Decoder threads would compete with the tracker. OpenCV 4.5 has no setting for them.
        if hasattr(cv2, 'CAP_PROP_N_THREADS'):
            capture = cv2.VideoCapture(name, cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
        else:
            capture = cv2.VideoCapture(name, cv2.CAP_FFMPEG)
    # Phones store a portrait video on its side. Whether OpenCV turns it depends on the release.
    capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
    return capture


def _webcam_index(source: str | int | Path) -> int | None:
    if isinstance(source, int) or (str(source).isdecimal() and not Path(source).exists()):
        return int(str(source))
    device = re.fullmatch(r'/dev/video(\d+)', str(Path(source).resolve()))
    return int(device[1]) if device else None


def _reversed(images: Iterator[np.ndarray]) -> Iterator[np.ndarray]:
    """Yield the images last first. They wait on disk, as JPEG, since few videos seek exactly."""
    with TemporaryFile() as spool:
        settings = [cv2.IMWRITE_JPEG_QUALITY, _SPOOL_QUALITY]
        places = [(spool.tell(), spool.write(cv2.imencode('.jpg', image, settings)[1].tobytes()))
                  for image in images]
        for start, size in reversed(places):
            spool.seek(start)
            yield cv2.imdecode(np.frombuffer(spool.read(size), np.uint8), cv2.IMREAD_COLOR)


class VideoReader:
    """The BGR frames of a video file, a folder of images or a webcam, one at a time.

    A webcam is a number or a device such as /dev/video0. A folder may also hold its images in one
    of `IMAGE_FOLDERS`, or a single video. Images may be given by a pattern, such as left_*.png.
    Each iteration starts again from the first frame, at time 0. A source that cannot be read
    raises ValueError.

    Attributes:
        rate: Frames a second; `DEFAULT_RATE` where the source does not say.
        frame_count: The number of frames that the source declares, or None.
        is_live: Whether the source is a webcam, which paces itself and never ends.
    """

    def __init__(self, source: str | int | Path) -> None:
        self.rate = DEFAULT_RATE
        self.frame_count: int | None = None
        self._images: list[Path] = []
        self._times: list[float] | None = None
        webcam = _webcam_index(source)
        self.is_live = webcam is not None
        if webcam is not None:
            self._source: Path | int = webcam
        else:
            path = Path(str(source)).expanduser()
            if path.is_dir():
                path = self._look_inside(path)
            elif not path.exists():
                images = files_in(path.parent, IMAGE_SUFFIXES) if path.parent.is_dir() else []
                matches = [image for image in images if fnmatchcase(image.name, path.name)]
                if not matches:
                    raise ValueError(f'{path} does not exist')
                self._take_images(matches, path.parent)
            self._source = path.absolute()
        if not self._images:
            self._read_properties()

    def __iter__(self) -> Iterator[TimedImage]:
        return self._image_frames() if self._images else self._captured_frames()

    @property
    def files(self) -> list[Path]:
        """The files that hold the frames."""
        return [] if self.is_live else self._images or [Path(str(self._source))]

    def images(self, count: int, is_reversed: bool = False) -> Iterator[np.ndarray]:
        """Yield the first `count` images, in order or last first. To have fewer is an error."""
        if is_reversed:
            yield from _reversed(self.images(count))
            return
        read = 0
        for frame in islice(self, count):
            read += 1
            yield frame.image
        if read < count:
            raise ValueError(f'only {read} of the {count} frames of {self._source} '
                             'could be decoded')

    def image_size(self) -> tuple[int, int]:
        """Return the first image's width and height."""
        height, width = next(iter(self)).image.shape[:2]
        return width, height

    def count_frames(self) -> int:
        """Return the true number of frames, which some containers only estimate."""
        return len(self._images) or sum(1 for _ in self)

    def _look_inside(self, folder: Path) -> Path:
        videos = files_in(folder, VIDEO_SUFFIXES)
        inner = (folder / name for name in IMAGE_FOLDERS if (folder / name).is_dir())
        images = files_in(next(inner, folder), IMAGE_SUFFIXES)
        # A lone image beside a video is its thumbnail.
        if len(videos) == 1 and len(images) <= 1:
            return videos[0]
        if not images:
            raise ValueError(f'{folder} holds no images and {len(videos)} videos; '
                             'give a folder of images or one video file')
        self._take_images(one_series(images), folder)
        return folder

    def _take_images(self, images: list[Path], folder: Path) -> None:
        self._images, self.frame_count = in_order(images), len(images)
        rate = stated_rate(folder.parent if folder.name in IMAGE_FOLDERS else folder)
        self._times = None if rate else times_in_names(self._images)
        self.rate = (len(images) - 1) / self._times[-1] if self._times else rate or DEFAULT_RATE

    def _open(self) -> cv2.VideoCapture:
        capture = _open_capture(self._source)
        if capture.isOpened() and capture.get(cv2.CAP_PROP_FOURCC) != _TEXT_CODEC:
            return capture
        if self.is_live:
            raise ValueError(f'cannot open webcam {self._source}; '
                             'check that it is plugged in and that no other program is using it')
        raise ValueError(f'{self._source} is not a video that OpenCV can read')

    def _read_properties(self) -> None:
        capture = self._open()
        rate, count = capture.get(cv2.CAP_PROP_FPS), capture.get(cv2.CAP_PROP_FRAME_COUNT)
        capture.release()
        if 0 < rate < math.inf:
            self.rate = rate
        if 0 < count < math.inf and not self.is_live:
            self.frame_count = round(count)

    def _image_frames(self) -> Iterator[TimedImage]:
        stretch = SteadyStretch()
        for index, path in enumerate(self._images):
            image = read_image(path)
            yield TimedImage(self._times[index] if self._times else index / self.rate,
                             stretch.apply(image) if image.itemsize > 1 else image)

    def _captured_frames(self) -> Iterator[TimedImage]:
        capture = self._open()
        try:
            ok, image = capture.read()
            if not ok:
                raise ValueError(f'no frame could be read from {self._source}')
            start, seconds = self._clock(capture), 0.0
            while ok:
                yield TimedImage(seconds, image)
                ok, image = capture.read()
                stamp = self._clock(capture) - start
                # Raw streams, and the last frames of some files, carry no time.
                seconds = stamp if stamp > seconds else seconds + 1 / self.rate
            if self.is_live:
                raise ValueError(f'webcam {self._source} stopped sending frames')
        finally:
            capture.release()

    def _clock(self, capture: cv2.VideoCapture) -> float:
        return time.monotonic() if self.is_live else capture.get(cv2.CAP_PROP_POS_MSEC) / 1000


class VideoWriter:
    """Writes BGR frames to a video file, all at the size of the first. Use it with `with`."""

    def __init__(self, path: str | Path, rate: float = DEFAULT_RATE) -> None:
        self._path = Path(path)
        if self._path.suffix.lower() not in VIDEO_CODECS:
            raise ValueError(f'{path} must end in one of {", ".join(VIDEO_CODECS)}')
        self._path.parent.mkdir(parents=True, exist_ok=True)
        # MPEG-4 stores a rate as a fraction of 16-bit numbers.
        self._rate = round(rate, 2) if rate < 600 else round(rate)
        self._writer: cv2.VideoWriter | None = None
        self._size = (0, 0)
        self._count = 0

    def __enter__(self) -> VideoWriter:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def write(self, image: np.ndarray) -> None:
        """Append one frame."""
        size = (image.shape[1], image.shape[0])
        if self._writer is None:
            codec = cv2.VideoWriter_fourcc(  # type: ignore[attr-defined,unused-ignore]
                *VIDEO_CODECS[self._path.suffix.lower()])
            with plain_name(self._path) as name:
                writer = cv2.VideoWriter(name, cv2.CAP_FFMPEG, codec, self._rate, size)
            if not writer.isOpened():
                raise ValueError(f'cannot write a {size[0]}x{size[1]} video to {self._path}')
            self._writer, self._size = writer, size
        # OpenCV silently drops a frame of another size.
        self._writer.write(image if size == self._size else cv2.resize(image, self._size))
        self._count += 1

    def close(self) -> None:
        """Finish the file, which cannot be played until then. Raise OSError if it is not whole."""
        writer, self._writer = self._writer, None
        if writer is None:
            return
        writer.release()
        # OpenCV reports no failed write, so the file is read back.
        saved = _count_packets(self._path) if self._path.is_file() else 0
        if saved < self._count:
            if not saved and self._path.is_file():
                self._path.resolve().unlink()
            raise OSError(f'cannot write {self._path}: only {saved} of its {self._count} frames '
                          'were saved; is the disk full?')


def _count_packets(path: Path) -> int:
    capture = _open_capture(path)
    capture.set(cv2.CAP_PROP_FORMAT, -1)  # Do not decode.
    count = sum(1 for _ in iter(capture.grab, False))
    capture.release()
    return count
