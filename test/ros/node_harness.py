"""Runs the tracker node as a real process, and plays its camera and its users."""

from contextlib import ExitStack, contextmanager
from functools import cache
import signal
import subprocess
import threading
import time
from types import SimpleNamespace

from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticArray
from encoded_images import encoded
from geometry_msgs.msg import PolygonStamped
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
import numpy as np
from rcl_interfaces.srv import GetParameters, SetParameters
import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from sensor_msgs.srv import SetCameraInfo
from std_msgs.msg import Header, String

from sparse_tracker_ros.geometry import Box, overlap
from sparse_tracker_ros.media.synthetic import SyntheticClip
from sparse_tracker_ros.ros.runtime.children import child, node_command

PATIENT = 30.0  # Seconds that only a fault, and no busy machine, would use up
COLD_START = 300.0
FRAME_ID = 'camera_optical'
SIZE = (320, 240)
FOCAL = 300.0
CLIP = SyntheticClip(SIZE, (64, 64))
COVERED = np.zeros((*SIZE[::-1], 3), np.uint8)
LATCHED = QoSProfile(depth=10, durability=DurabilityPolicy.TRANSIENT_LOCAL)
BEST_EFFORT = QoSProfile(depth=10, reliability=ReliabilityPolicy.BEST_EFFORT)

picture = cache(CLIP.frame)


def to_message(fields, header):
    """Fill a real message from the fields that `encoded_images` makes."""
    others = {name: value for name, value in vars(fields).items() if name != 'data'}
    message = (CompressedImage if 'format' in others else Image)(header=header, **others)
    message.data.frombytes(fields.data)
    return message


def pinhole():
    k = [FOCAL, 0.0, (SIZE[0] - 1) / 2, 0.0, FOCAL, (SIZE[1] - 1) / 2, 0.0, 0.0, 1.0]
    return CameraInfo(width=SIZE[0], height=SIZE[1], k=k)


def box_of(polygon):
    corners = np.array([(point.x, point.y) for point in polygon.polygon.points])
    assert corners.shape == (4, 2), 'the target is lost'
    return Box(*corners.min(axis=0), *np.ptp(corners, axis=0))


def assert_on_target(polygon, index, scale=1):
    assert overlap(box_of(polygon), CLIP.box(index).scaled(scale, scale)) > 0.6


class NodeProcess:
    """The node, with its output collected in `lines`."""

    def __init__(self, *ros_arguments, **environment):
        command = [*node_command('sparse_tracker_ros.ros.tracker_node'), *ros_arguments]
        self._running = ExitStack()
        self.popen = self._running.enter_context(child(
            command, environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True))
        self.lines = []
        self._reader = threading.Thread(target=self.lines.extend, args=[self.popen.stdout])
        self._reader.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with self._running:
            self.popen.terminate()
            self.wait()

    @contextmanager
    def paused(self):
        self.popen.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self.popen.send_signal(signal.SIGCONT)

    def wait(self):
        code = self.popen.wait(PATIENT)
        self._reader.join()
        return code


class Rig:
    """The other side of every topic and service. Frames are stamped 1/30 s apart."""

    def __init__(self, context, process, namespace, camera_topic=None):
        self.process = process
        self.node = rclpy.create_node('rig', namespace=namespace, context=context)
        self.camera_topic = camera_topic or f'{namespace}/camera/image_raw'
        self.camera = None
        self.ticks = 30_000
        self._executor = SingleThreadedExecutor(context=context)
        self._executor.add_node(self.node)
        self._clients, self._undo, self._changed = {}, [], {}
        self._log_start = 0
        self.states = []
        self.node.create_subscription(String, 'sparse_tracker/state',
                                      lambda message: self.states.append(message.data), LATCHED)
        self.wait_for(lambda: self.logged('Ready'), COLD_START)
        self.wait_for_state('idle')

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._executor.shutdown()
        self.node.destroy_node()

    def restore(self):
        """Undo what a test did."""
        self.transition('deactivate')
        while self._undo:
            self._undo.pop()()
        self.set(**self._changed)
        self.camera, self._changed = None, {}
        assert self.transition('activate')
        self.wait_for_state('idle')
        del self.states[:-1]
        self._log_start = len(self.process.lines)

    def wait_for(self, condition, seconds=PATIENT):
        deadline = time.monotonic() + seconds
        while not (found := condition()):
            is_hopeful = time.monotonic() < deadline and self.process.popen.poll() is None
            assert is_hopeful, 'gave up waiting; the node said:\n' + ''.join(self.logged(''))
            self._executor.spin_once(0.01)
        return found

    def wait_for_state(self, state):
        self.wait_for(lambda: self.states[-1:] == [state])

    def wait_for_log(self, text):
        self.wait_for(lambda: self.logged(text))

    def logged(self, text):
        return [line for line in self.process.lines[self._log_start:] if text in line]

    def assert_exits_cleanly_on(self, signal_name):
        self.process.popen.send_signal(signal.Signals[signal_name])
        assert self.process.wait() == 0
        assert 'Traceback' not in ''.join(self.process.lines)

    # Topics

    def listen(self, message_type, topic, qos=200):
        """Return a list that fills with a topic's messages."""
        received = []
        subscription = self.node.create_subscription(
            message_type, topic.replace('~', 'sparse_tracker'),
            lambda message: received.append(message), qos)
        self._undo.append(lambda: self.node.destroy_subscription(subscription))
        self.wait_for(lambda: self.node.count_publishers(subscription.topic_name))
        # Discovery keeps its order, so a node that has met a later client has met this too.
        self.get('seed', client=self._new_client(GetParameters, 'get_parameters'))
        return received

    def publisher(self, message_type, topic, qos=10, wait=True):
        publisher = self.node.create_publisher(
            message_type, topic.replace('~', 'sparse_tracker'), qos)
        self._undo.append(lambda: self.node.destroy_publisher(publisher))
        if wait:
            self.wait_for(publisher.get_subscription_count)
        return publisher

    def status(self, condition, meanwhile=lambda: None):
        """Wait for this node's next diagnostics that meet a condition."""
        reports = self.listen(DiagnosticArray, '/diagnostics')

        def matching():
            meanwhile()
            statuses = [SimpleNamespace(message=status.message, level=status.level,
                                        **{pair.key: pair.value for pair in status.values})
                        for report in reports for status in report.status
                        if status.name.startswith(self.node.get_namespace())]
            return next(filter(condition, statuses), None)
        return self.wait_for(matching)

    # The camera

    def connect(self, message_type=Image, qos=10):
        self.camera = self.publisher(message_type, self.camera_topic, qos)
        self.boxes = self.listen(PolygonStamped, '~/box_pixels')

    def next_header(self, frame_id=FRAME_ID):
        self.ticks += 1
        stamp = Time(sec=self.ticks // 30, nanosec=self.ticks % 30 * 10**9 // 30)
        return Header(stamp=stamp, frame_id=frame_id)

    def send(self, image, header=None):
        """Publish BGR pixels, or ready-made fields, and return the header."""
        header = header or self.next_header()
        fields = encoded(image, 'bgr8') if isinstance(image, np.ndarray) else image
        self.camera.publish(to_message(fields, header))
        return header

    def feed(self, image, header=None):
        """Publish an image that gets no answer, and give the node its turn to take it."""
        header = self.send(image, header)
        self.get('seed')
        return header

    def deliver(self, publisher, message):
        publisher.publish(message)
        self.get('seed')

    def answer(self, messages, header):
        """Wait for the message with this header's stamp."""
        return self.wait_for(lambda: next(
            (found for found in reversed(messages) if found.header.stamp == header.stamp), None))

    def track(self, image, header=None):
        """Publish, and return the box that comes back."""
        return self.answer(self.boxes, self.send(image, header))

    def start(self, image=None):
        """Begin tracking the clip's target in its first frame."""
        if self.camera is None:
            self.connect()
        header = self.send(picture(0) if image is None else image)
        self.wait_for(lambda: self.init(CLIP.box(0), header.stamp).success)
        self.wait_for_state('tracking')

    # Services

    def send_call(self, service_type, name, client=None, **fields):
        if client is None and name not in self._clients:
            self._clients[name] = self.node.create_client(service_type, f'sparse_tracker/{name}')
        client = client or self._clients[name]
        self.wait_for(client.service_is_ready)
        return client.call_async(service_type.Request(**fields))

    def call(self, *arguments, **fields):
        return self._result(self.send_call(*arguments, **fields))

    def send_init(self, box, stamp=None, size=(0, 0)):
        info = CameraInfo(header=Header(stamp=stamp or Time()), width=size[0], height=size[1])
        roi = info.roi
        roi.x_offset, roi.y_offset, roi.width, roi.height = (round(value) for value in box)
        return self.send_call(SetCameraInfo, 'init', camera_info=info)

    def init(self, *arguments, **fields):
        return self._result(self.send_init(*arguments, **fields))

    def transition(self, name):
        wanted = Transition(id=getattr(Transition, f'TRANSITION_{name.upper()}'))
        return self.call(ChangeState, 'change_state', transition=wanted).success

    def get(self, name, client=None):
        value, = self.call(GetParameters, 'get_parameters', client, names=[name]).values
        return {1: value.bool_value, 2: value.integer_value, 3: value.double_value,
                4: value.string_value}[value.type]

    def try_to_set(self, name, value):
        """Return the reason for a refusal, or nothing."""
        before = self.get(name)
        parameters = [Parameter(name, value=value).to_parameter_msg()]
        result, = self.call(SetParameters, 'set_parameters', parameters=parameters).results
        if result.successful:
            self._changed.setdefault(name, before)
        assert result.successful or result.reason
        return result.reason

    def set(self, **values):
        for name, value in values.items():
            assert not self.try_to_set(name, value)

    def _result(self, future):
        self.wait_for(future.done)
        return future.result()

    def _new_client(self, service_type, name):
        client = self.node.create_client(service_type, f'sparse_tracker/{name}')
        self._undo.append(lambda: self.node.destroy_client(client))
        return client
