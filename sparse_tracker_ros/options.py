"""Options are declared once; validation, ROS parameters and command-line flags follow."""

import dataclasses
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np


class Option(NamedTuple):
    """One option's declaration. A switch has no range."""

    name: str
    type: type
    default: Any
    low: float | None
    high: float | None
    doc: str

    def checked(self, value: Any) -> Any:
        """Return the value as this option's type, or raise ValueError with what is allowed."""
        is_switch = isinstance(value, (bool, np.bool_))
        if self.low is None or self.high is None:
            if not is_switch:
                raise ValueError(f'{self.name} must be true or false, not {value!r}')
            return bool(value)
        kind, noun = (Integral, 'a whole number') if self.type is int else (Real, 'a number')
        is_number = isinstance(value, kind) and not is_switch
        if not is_number or not self.low <= value <= self.high:
            raise ValueError(
                f'{self.name} must be {noun} from {self.low} to {self.high}, not {value!r}')
        return self.type(value)


def option(default: Any, doc: str, low: float | None = None, high: float | None = None) -> Any:
    """Declare a dataclass field: a bool, or an int or float with its inclusive range."""
    return dataclasses.field(default=default, metadata={'doc': doc, 'low': low, 'high': high})


def describe(options: Any) -> list[Option]:
    """List the options of a dataclass whose fields were declared with `option`."""
    return [Option(field.name, type(field.default), field.default, **field.metadata)
            for field in dataclasses.fields(options)]


@dataclasses.dataclass(frozen=True)
class Validated:
    """A dataclass of options that refuses bad values."""

    def __post_init__(self) -> None:
        for declared in describe(self):
            object.__setattr__(self, declared.name, declared.checked(getattr(self, declared.name)))


@dataclasses.dataclass(frozen=True)
class RunOptions(Validated):
    """How any tracker runs."""

    seed: int = option(0, 'The same seed gives the same boxes.', 0, 2**31 - 1)
    threads: int = option(1, 'Cores that the particle trackers may use.', 1, 64)


@dataclasses.dataclass(frozen=True)
class TrackerOptions(Validated):
    """The options that every tracker has."""

    recover: bool = option(
        True, 'While lost, stop learning and search the whole image for the target.')
