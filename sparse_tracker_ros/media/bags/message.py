"""A message as a bag stores it."""

from typing import NamedTuple

MAX_MESSAGE_BYTES = 2**30


class Stored(NamedTuple):
    """One serialised message, and when it was recorded, in nanoseconds."""

    topic: str
    type: str
    recorded: int
    data: bytes
