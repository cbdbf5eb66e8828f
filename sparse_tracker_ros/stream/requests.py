"""Requests for a target, which wait a moment for the image that they name."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from sparse_tracker_ros.geometry import Box
from sparse_tracker_ros.stream.history import Clock, History

# A small request can overtake the large image that it names.
MAX_WAIT_SECONDS = 0.25


class Selection(NamedTuple):
    """A box, with the stamp and the size of the image it was drawn on; zeros mean the newest."""

    box: Box
    stamp: float = 0.0
    drawn_size: tuple[int, int] = (0, 0)

    def box_at(self, size: tuple[int, int]) -> Box:
        if not any(self.drawn_size):
            return self.box
        if not all(self.drawn_size):
            raise ValueError('the image size that the box was drawn at is {}x{}: give both its '
                             'width and its height, or neither'.format(*self.drawn_size))
        return self.box.scaled(*np.divide(size, self.drawn_size).tolist())


class Answer(NamedTuple):
    is_accepted: bool
    text: str  # The box that was taken, or the reason for a refusal


class Request(NamedTuple):
    selection: Selection
    is_choice: bool  # Someone chose this target; otherwise a detector offers it.
    reply: Callable[[Answer], None]


class WaitingRequests:
    """Requests in the order of their coming. Each is given out, or refused, exactly once."""

    def __init__(self, history: History, clock: Clock) -> None:
        self._history = history
        self._clock = clock
        self._waiting: list[tuple[float, Request]] = []

    def add(self, request: Request) -> None:
        stamp = self._history.camera_stamp(request.selection.stamp)
        request = request._replace(selection=request.selection._replace(stamp=stamp))
        self._waiting.append((self._clock() + MAX_WAIT_SECONDS, request))

    def take_due(self) -> Iterator[Request]:
        """Yield those whose image has come, or has not come in time."""
        is_turn = True  # Choices keep their order, so that the last one stands.
        for entry in self._waiting.copy():
            deadline, request = entry
            if is_turn and (self._history.reaches(request.selection.stamp)
                            or self._clock() >= deadline):
                self._waiting.remove(entry)
                yield request
            elif request.is_choice:
                is_turn = False

    def refuse_all(self, reason: str) -> None:
        waiting, self._waiting = self._waiting, []
        for _, request in waiting:
            request.reply(Answer(False, reason))
