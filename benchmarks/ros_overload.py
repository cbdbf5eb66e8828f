"""Latency and memory under a camera that is ten times too fast for the node.

No camera in Python is ten times as fast as `fused`, so this runs `multiscale` on small frames.
"""

from pathlib import Path
import resource
import time

from benchmarks import ros_rig as rig
from sparse_tracker_ros.evaluation.reports.tables import markdown_table
from sparse_tracker_ros.media.synthetic import SyntheticClip

OVERLOAD = 10
CLIP_RATE = 30
SPANS, SPAN_SECONDS = 5, 5


def resident_megabytes(pid: int) -> float:
    return int(Path(f'/proc/{pid}/statm').read_text().split()[1]) * resource.getpagesize() / 1e6


def main() -> None:
    clip, rows = SyntheticClip((320, 240), (64, 64)), []
    with rig.bench() as bench, rig.node_under_test(rig.TRACKER, 'a', tracker='multiscale') as node:
        camera = rig.Camera(bench, 'a')
        camera.start_tracking(clip)
        for _ in range(50):
            camera.exchange(clip, 0)
        rate = OVERLOAD * 1000 / rig.latency_ms(camera.answers)
        began = time.monotonic()
        for _ in range(SPANS):
            camera.answers.clear()
            span_began, sent = time.monotonic(), 0
            for _ in rig.ticks(rate, SPAN_SECONDS):
                camera.send(clip, int((time.monotonic() - began) * CLIP_RATE))
                sent += 1
                if time.monotonic() - span_began > SPAN_SECONDS:  # The camera has its limit too.
                    break
            now, answers = time.monotonic(), camera.answers
            rows.append([
                f'{now - began:.0f}', f'{sent / (now - span_began):.0f}',
                f'{len(answers) / (now - span_began):.0f}', f'{rig.mean_overlap(answers):.2f}',
                f'{rig.latency_ms(answers):.1f}', f'{rig.latency_ms(answers, 99):.1f}',
                f'{resident_megabytes(node.pid):.0f}'])
    print(markdown_table(['After, s', 'Camera, Hz', 'Boxes, Hz', 'Overlap', 'Median latency, ms',
                          '99th percentile, ms', 'Resident memory, MB'], rows))


if __name__ == '__main__':
    main()
