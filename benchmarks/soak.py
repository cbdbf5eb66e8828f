"""Track 100,000 frames, with a new target and two losses in every 100, and watch the memory."""

from pathlib import Path
import resource

import numpy as np
from tqdm import tqdm

from benchmarks.timing import parse_arguments, with_losses
from sparse_tracker_ros import State, create_tracker
from sparse_tracker_ros.evaluation.processes import use_one_thread
from sparse_tracker_ros.evaluation.reports.tables import markdown_table
from sparse_tracker_ros.media.synthetic import SyntheticClip
from sparse_tracker_ros.tracking import DEFAULT_TRACKER

FRAMES_A_TARGET = 100


def resident_megabytes() -> float:
    """Return this process's resident memory."""
    return int(Path('/proc/self/statm').read_text().split()[1]) * resource.getpagesize() / 1e6


def soak(name: str, frames: int) -> list[str]:
    """Return the tracker's row of the table."""
    tracker, random = create_tracker(name), np.random.default_rng(0)
    tracker.warm_up()
    memory, losses, not_finite = [], 0, 0
    for start in tqdm(range(0, frames, FRAMES_A_TARGET), unit='target', disable=None):
        clip = SyntheticClip(target_size=tuple(random.integers(16, 240, 2).tolist()))
        frame, state = with_losses(clip), State.TRACKING
        tracker.init(frame(start), clip.box(start))
        for index in range(start + 1, start + FRAMES_A_TARGET):
            result = tracker.update(frame(index))
            not_finite += not np.isfinite([*result.box, result.confidence]).all()
            losses += result.state == State.LOST and state == State.TRACKING
            state = result.state
        memory.append(resident_megabytes())
    samples = [memory[len(memory) // 10], memory[len(memory) // 2], memory[-1], max(memory)]
    return [name, *map(str, (len(memory) * FRAMES_A_TARGET, len(memory), losses, not_finite)),
            *(f'{sample:.0f}' for sample in samples)]


def main() -> None:
    arguments = parse_arguments(__doc__, frames=100_000, trackers=[DEFAULT_TRACKER])
    use_one_thread()
    print(markdown_table(
        ['Tracker', 'Frames', 'Inits', 'Losses', 'Not finite', 'MB at 10%', 'At 50%', 'At the end',
         'Most'], [soak(name, arguments.frames) for name in arguments.trackers]))


if __name__ == '__main__':
    main()
