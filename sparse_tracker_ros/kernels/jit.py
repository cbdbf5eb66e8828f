"""The one way that kernels are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba

Function = TypeVar('Function', bound=Callable[..., Any])

# Everything that lets loops vectorise, but not the licence to assume that NaN never occurs.
_SETTINGS: dict[str, Any] = {
    'nogil': True, 'error_model': 'numpy', 'fastmath': {'reassoc', 'contract', 'arcp', 'nsz'}}


def kernel(function: Function) -> Function:
    """Compile on first use, cache on disk, and release the GIL while running.

    Numba notices a change only in a kernel's own file, so a kernel calls no other file's kernels.
    """
    try:
        return numba.njit(cache=True, **_SETTINGS)(function)
    except RuntimeError:
        # Numba refuses to cache when neither the install nor the home can be written to.
        return numba.njit(**_SETTINGS)(function)
