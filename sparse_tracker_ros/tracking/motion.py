"""The one motion model: a Kalman filter of the target's place against the background."""

import math

import numpy as np

from sparse_tracker_ros.appearance.observation import Prediction
from sparse_tracker_ros.appearance.warps import confined, size_of
from sparse_tracker_ros.frame import MAX_EVIDENCE_SECONDS, Frame, blend_rate
from sparse_tracker_ros.geometry import Point
from sparse_tracker_ros.tuning import Tuning

MAX_DT = 10.0  # By then the velocity has long been forgotten.
MIN_DT = 1e-3


class MotionModel:
    """Velocity is a random walk, which fades while the target is unseen.

    How hard the target accelerates is learnt from how far the predictions miss, so a walker gets
    a narrow gate and a bouncing ball a wide one. Places are complex numbers, x + iy in pixels.
    Both axes share one covariance, in target sizes.
    """

    def __init__(self, warp: np.ndarray, tuning: Tuning) -> None:
        self._tuning = tuning
        self._acceleration = 0.0
        self._drift = 0j  # The background's velocity in the image, at the target.
        self.restart(warp)

    def restart(self, warp: np.ndarray) -> None:
        """Forget the motion so far: the target is here."""
        tuning = self._tuning
        self._warp, self._centre, self._velocity = warp, complex(*warp[:2]), 0j
        self._size, self._zoom, self._unseen = size_of(warp), 0.0, 0.0
        # Of the place, of place and velocity, and of the velocity.
        self._covariance = (tuning.measurement_noise**2, 0.0, tuning.first_speed**2)
        self._acceleration = max(self._acceleration, tuning.first_acceleration)

    @property
    def velocity(self) -> Point:
        """Of the centre in the image, in pixels a second."""
        velocity = self._velocity + self._drift
        return velocity.real, velocity.imag

    def predict(self, frame: Frame) -> Prediction:
        """Move on to this frame."""
        tuning, dt = self._tuning, min(frame.dt, MAX_DT)
        (xx, xy, x0), (yx, yy, y0) = frame.camera_motion.tolist()

        def moved(place: complex) -> complex:
            return complex(xx * place.real + xy * place.imag + x0,
                           yx * place.real + yy * place.imag + y0)

        # Fading it in sight as well would make every steady pace read low.
        steady = 0.0 if self._unseen else min(dt, MAX_EVIDENCE_SECONDS)
        keep = math.exp((steady - dt) / tuning.velocity_memory)
        travel = steady + tuning.velocity_memory * (1 - keep)
        shift = moved(self._centre) - self._centre
        jolt = 0.0 if frame.is_resized else self._follow_drift(shift, dt)
        if frame.is_jolted:
            jolt = max(jolt, tuning.unknown_jolt)
        place, both, speed = self._covariance
        noise = self._acceleration**2 * dt
        self._covariance = (
            place + travel * (2 * both + travel * speed) + noise * dt * dt / 3 + jolt**2,
            keep * (both + travel * speed) + noise * dt / 2, keep * keep * speed + noise)
        x, y, width, height, angle, skew = self._warp.tolist()
        start = self._centre if self._unseen else complex(x, y)
        carried = moved(start + travel * self._velocity)
        self._centre = centre = moved(self._centre + travel * self._velocity)
        self._velocity = keep * (moved(self._velocity) - moved(0j))

        # The camera's own zoom is left out: a robot that follows keeps its distance.
        scale_x, scale_y = (xx, yy) if frame.is_resized else (1.0, 1.0)
        self._size *= math.sqrt(scale_x * scale_y)
        keep = math.exp(-dt / tuning.zoom_memory)
        zoom = math.exp(tuning.zoom_momentum * self._zoom * tuning.zoom_memory * (1 - keep))
        self._zoom *= keep
        self._unseen += dt
        self._warp = confined(np.array([carried.real, carried.imag, width * scale_x * zoom,
                                        height * scale_y * zoom, angle, skew]), frame.size)
        return Prediction(
            self._warp, (centre.real, centre.imag),
            math.sqrt(self._covariance[0] + tuning.measurement_noise**2), self._acceleration,
            not (0 <= centre.real <= frame.size[0] and 0 <= centre.imag <= frame.size[1]))

    def correct(self, warp: np.ndarray, clarity: float) -> None:
        """Take a box. With a `clarity` below 1 it may hold something else, and counts less."""
        tuning, size, seconds = self._tuning, size_of(warp), max(self._unseen, MIN_DT)
        place, both, speed = self._covariance
        miss = complex(*warp[:2]) - self._centre
        surprise = min(abs(miss / size)**2 / (2 * (place + tuning.measurement_noise**2)),
                       tuning.max_surprise)
        least, most = tuning.accelerations
        pace = clarity * min(seconds, MAX_EVIDENCE_SECONDS) / tuning.acceleration_memory
        self._acceleration = min(max(self._acceleration * math.exp(pace * (surprise - 1)), least),
                                 most)
        # Errors in the boxes last a while, so frames close together tell less each.
        noise = tuning.measurement_noise**2 * max(tuning.error_seconds / seconds, 1.0)
        gain = clarity / (clarity * place + noise)
        self._centre += gain * place * miss
        self._velocity += gain * both * miss
        self._covariance = (place - gain * place * place, both - gain * place * both,
                            speed - gain * both * both)
        self._zoom += (clarity * blend_rate(seconds, tuning.zoom_memory)
                       * math.log(size / self._size) / seconds)
        self._warp, self._size, self._unseen = warp, size, 0.0

    def _follow_drift(self, shift: complex, dt: float) -> float:
        """Take the background's shift, and return the deviation that its suddenness adds."""
        jolt = abs(shift - self._drift * dt) / self._size
        self._drift += blend_rate(dt, self._tuning.drift_memory) * (
            shift / max(dt, MIN_DT) - self._drift)
        return self._tuning.camera_noise * jolt
