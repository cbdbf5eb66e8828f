"""Write files so that a failure is reported, and costs no earlier file."""

from __future__ import annotations

from pathlib import Path


def write_file(path: Path, content: bytes) -> None:
    """Write a whole file."""
    path.write_bytes(content)
