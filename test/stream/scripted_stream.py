"""A pipeline on a scripted clock, with a scripted tracker and a camera made of plain objects."""

from types import SimpleNamespace

from encoded_images import raw_fields
import numpy as np

from sparse_tracker_ros import Box, Result, State
from sparse_tracker_ros.stream.listener import Listener
from sparse_tracker_ros.stream.live_tracker import NamedTracker
from sparse_tracker_ros.stream.locator import Topics
from sparse_tracker_ros.stream.pipeline import Host, Pipeline
from sparse_tracker_ros.stream.requests import Selection
from sparse_tracker_ros.stream.settings import Settings

WIDTH, HEIGHT, FOCAL = 160, 120, 100.0
BOX = Box(65, 30, 30, 60)  # Dead ahead, and 1.2 m tall at 2 m
EPOCH = 1000.0
OPTICAL = 'camera_optical'


def stamped(fields, time, frame_id=OPTICAL):
    stamp = SimpleNamespace(sec=int(time), nanosec=round(time % 1 * 1e9))
    return SimpleNamespace(header=SimpleNamespace(stamp=stamp, frame_id=frame_id), **vars(fields))


def calibration(frame_id=OPTICAL, **changes):
    k = [FOCAL, 0, (WIDTH - 1) / 2, 0, FOCAL, (HEIGHT - 1) / 2, 0, 0, 1]
    return stamped(SimpleNamespace(**{
        'width': WIDTH, 'height': HEIGHT, 'k': k, 'p': [0] * 12, 'd': [], 'distortion_model': '',
        'roi': SimpleNamespace(x_offset=0, y_offset=0, width=0, height=0),
        'binning_x': 0, 'binning_y': 0, **changes}), 0, frame_id)


def depth_at(metres, wall=5.0, noise=0.0):
    depth = np.full((HEIGHT, WIDTH), wall)
    depth[32:88, 67:93] = metres
    return raw_fields('16UC1', np.round(1000 * (depth + noise)).astype(np.uint16))


class ScriptedTracker:
    """Reads an image's number from its first pixel, and spends `cost` seconds on each."""

    def __init__(self, stream):
        self.stream = stream
        self.cost, self.state, self.error = 0.0, State.TRACKING, None
        self.inits, self.updates = [], []

    def init(self, pixels, box):
        if self.error:
            raise self.error
        self.box = box
        self.inits.append(pixels.flat[0])

    def update(self, pixels, dt):
        if self.error:
            raise self.error
        self.stream.now += self.cost
        self.updates.append((pixels.flat[0], dt))
        return Result(self.box, self.box.corners, 1.0, self.state)


class Stream(Listener):
    """Plays the camera and the users, and keeps all that comes out."""

    def __init__(self, tracker=None, image_topic='image', **settings):
        self.now, self.count = 0.0, 0
        self.settings = Settings(**settings)
        self.tracker = tracker or ScriptedTracker(self)
        self.states, self.ids, self.choices, self.results, self.fixes = [], [], [], [], []
        self.answers, self.refusals, self.log, self.estimates, self.outlines = [], [], [], [], []
        host = Host(lambda: self.now, lambda: EPOCH + self.now, topics=Topics(image_topic),
                    logger=SimpleNamespace(info=self.log.append, warning=self.log.append))
        self.pipeline = Pipeline(
            NamedTracker('first', self.tracker), lambda: self.settings, self, host)
        self.pipeline.activate()
        self.pipeline.add_calibration(calibration())

    def on_state(self, state):
        self.states.append(state)

    def on_target(self, target_id):
        self.ids.append(target_id)

    def on_choice(self, target_id):
        self.choices.append(target_id)

    def on_result(self, tracked):
        self.results.append(tracked)

    def on_fix(self, fix):
        self.fixes.append(fix)

    def on_seen(self, tracked, locator):
        self.estimates.append(locator.estimate(tracked))
        self.outlines.append(locator.outline(tracked))

    @property
    def ranges(self):
        return [fix.position[2] for fix in self.fixes]

    @property
    def warnings(self):
        return '\n'.join(self.pipeline.read_status().warnings)

    def wait(self, seconds):
        self.now += seconds
        self.pipeline.poll()

    def show(self, fields=None, depth=None, after=1 / 32, age=0.0, frame_id=OPTICAL):
        """Send depth, if any, and an image: by default a flat one that holds its number."""
        self.now += after
        stamp = EPOCH + self.now - age
        if depth:
            self.pipeline.add_depth(stamped(depth, stamp))
        flat = raw_fields('mono8', np.full((HEIGHT, WIDTH), self.count % 256, np.uint8))
        self.count += 1
        self.pipeline.add_image(stamped(fields or flat, stamp, frame_id))
        return stamp

    def choose(self, box=BOX, stamp=0.0):
        self.pipeline.choose(Selection(box, stamp), self.answers.append)

    def offer(self, box=BOX, stamp=0.0):
        self.pipeline.offer(Selection(box, stamp), self.refusals.append)

    def start(self, fields=None, box=BOX):
        self.show(fields)
        self.choose(box)
        assert self.answers.pop().is_accepted
        return self
