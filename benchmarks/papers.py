"""Run `multiscale` and `mil` on their papers' clips, and print our figures beside the papers'.

Each seed takes two or three minutes of one core, and --csrt adds three.
"""

import argparse
from dataclasses import replace
import os
from pathlib import Path
from typing import NamedTuple

from matplotlib.figure import Figure
import numpy as np

from sparse_tracker_ros.evaluation import metrics
from sparse_tracker_ros.evaluation.contenders import Contender
from sparse_tracker_ros.evaluation.datasets.sequences import Sequence, find_sequences
from sparse_tracker_ros.evaluation.processes import spread, use_one_thread
from sparse_tracker_ros.evaluation.reports.tables import markdown_table
from sparse_tracker_ros.evaluation.runs import Run, run_together
from sparse_tracker_ros.geometry import overlap

EXACT_FRAMES = 15


class Paper(NamedTuple):
    """A paper's measure of accuracy, and its (accuracy, centre error) on each clip."""

    measure: str
    figures: dict[str, tuple[float, float]]


PAPERS = {
    'multiscale': Paper('mean_overlap', {
        'Car4': (0.77, 2.09), 'CarDark': (0.86, 1.04), 'Coupon': (0.91, 2.12),
        'Crossing': (0.80, 1.48), 'Crowds': (0.66, 5.06), 'David3': (0.59, 19.09),
        'Dog1': (0.72, 5.56), 'Fish': (0.81, 5.15), 'Human5': (0.72, 4.35),
        'Jogging.2': (0.77, 2.46), 'Walking': (0.71, 2.26)}),
    'mil': Paper('success_rate', {
        'David': (0.882, 11.35), 'FaceOcc1': (0.983, 8.69), 'FaceOcc2': (1.0, 6.68),
        'Girl': (0.782, 16.943), 'Lemming': (0.698, 22.082), 'Sylvester': (0.851, 8.614)}),
}

# Section 6.1 of the MIL paper.
MOTION_NAMES = ('position_noise', 'scale_noise', 'rotation_noise', 'aspect_noise', 'skew_noise')
MIL_MOTION = {
    'David': (4, 0.01, 0.02, 0.002, 0.001), 'FaceOcc1': (2, 0.005, 0.01, 0.001, 0.001),
    'FaceOcc2': (2, 0.005, 0.01, 0.001, 0.001), 'Girl': (4, 0.01, 0.01, 0.001, 0.001),
    'Lemming': (8, 0.03, 0.02, 0.002, 0.001), 'Sylvester': (1, 0.005, 0.005, 0.001, 0.001),
}


def setups(tracker: str, clip: str, recover: bool) -> dict[str, dict]:
    """Return the options of each column. The first is the one that is held to the paper."""
    columns: dict[str, dict] = {'Defaults': {}} if recover else {'No recovery': {'recover': False}}
    if tracker == 'mil':
        columns["Paper's setup"] = dict(
            zip(MOTION_NAMES, MIL_MOTION[clip]), position_share=0, recover=False)
    return columns


class Job(NamedTuple):
    """Trackers that take turns on each frame of one clip."""

    clip: Sequence
    seed: int
    contenders: dict[str, Contender]


def work(job: Job) -> dict[str, Run]:
    trackers = [contender.create(job.seed) for contender in job.contenders.values()]
    return dict(zip(job.contenders, run_together(trackers, job.clip.frames(), job.clip.truth[0])))


def reproduce(tracker: str, arguments: argparse.Namespace) -> None:
    paper, seeds = PAPERS[tracker], arguments.seeds
    clips = find_sequences(arguments.sequences, paper.figures)
    jobs = []
    for clip in sorted(clips, key=len, reverse=True):
        ours = {label: Contender(tracker, options)
                for label, options in setups(tracker, clip.name, arguments.recover).items()}
        peer = {'CSRT': Contender('csrt')} if arguments.csrt else {}
        jobs += [Job(clip, seed, ours | (peer if seed == seeds[0] else {})) for seed in seeds]
    runs = {(job.clip, job.seed): answers for job, answers in spread(work, jobs, arguments.jobs)}

    def scores(label: str, *measures: str, seeds: list[int] = seeds) -> np.ndarray:
        """Return the measures as (clips, seeds, measures)."""
        return np.array([[[metrics.score(runs[clip, seed][label], clip.truth)[measure]
                           for measure in measures] for seed in seeds] for clip in clips])

    by_seed = {label: scores(label, paper.measure, 'centre_error') for label in ours}
    by_clip = {'Paper': np.array([paper.figures[clip.name] for clip in clips])} | {
        label: values.mean(1) for label, values in by_seed.items()}
    rows = [[clip.name, *(pair(values[index]) for values in by_clip.values())]
            for index, clip in enumerate(clips)]
    rows.append(['**Mean**', *(f'**{pair(values.mean(0))}**' for values in by_clip.values())])
    rows += [[f'Seed {seed}', '', *(pair(values[:, index].mean(0)) for values in by_seed.values())]
             for index, seed in enumerate(seeds)]
    if arguments.csrt:
        times = {label: scores(label, 'update_ms', seeds=seeds[:1]).mean()
                 for label in ['CSRT', *ours]}
        rows.append([f"Frame rate over CSRT's ({times['CSRT']:.1f} ms)", '',
                     *(f"{times['CSRT'] / times[label]:.2f}" for label in ours)])
    print(f'\n`{tracker}`, recover={arguments.recover}: {paper.measure} / centre_error\n')
    print(markdown_table(['Clip', *by_clip], rows))
    if arguments.plots:
        curves = {label: np.mean([metrics.curves(answers[label], clip.truth)[0]
                                  for (clip, _), answers in runs.items()], axis=0)
                  for label in ours}
        plot(arguments.plots / f'results-{tracker}.png', paper.measure, clips, by_clip, curves)


def pair(values: np.ndarray) -> str:
    return f'{values[0]:.3f} / {values[1]:.2f}'


def plot(path: Path, measure: str, clips: list[Sequence], by_clip: dict[str, np.ndarray],
         curves: dict[str, np.ndarray]) -> None:
    figure = Figure(figsize=(10, 3.4), tight_layout=True)
    bars, success = figure.subplots(1, 2, gridspec_kw={'width_ratios': (2, 1)})
    colours = dict(zip(by_clip, ['0.6', 'C0', 'C1']))
    width = 0.8 / len(by_clip)
    for index, (label, values) in enumerate(by_clip.items()):
        bars.bar(np.arange(len(clips)) - 0.4 + (index + 0.5) * width, values[:, 0], width,
                 label=label, color=colours[label])
    bars.set_xticks(range(len(clips)), [clip.name for clip in clips], rotation=30)
    bars.set(ylabel=measure.replace('_', ' ').capitalize(), ylim=(0, 1.02))
    bars.legend(ncol=len(by_clip), loc='lower center', bbox_to_anchor=(0.5, 1), frameon=False)
    for label, curve in curves.items():
        success.plot(metrics.OVERLAP_THRESHOLDS, curve, color=colours[label])
    success.set(xlabel='Overlap threshold', ylabel='Share of frames', xlim=(0, 1), ylim=(0, 1.02))
    figure.savefig(path, dpi=90)


def compare_with_exact(arguments: argparse.Namespace) -> None:
    """Run the default and the reference on one seed, and the default on another for scale."""
    clips = [replace(clip, truth=clip.truth[:EXACT_FRAMES])
             for clip in find_sequences(arguments.sequences, PAPERS['multiscale'].figures)]
    default = {'Default': Contender('multiscale', {'recover': False})}
    exact = {'exact=True': Contender('multiscale', {'recover': False, 'exact': True})}
    seed = arguments.seeds[0]
    other = {'Default, another seed': default['Default']}
    jobs = [job for clip in clips
            for job in (Job(clip, seed, exact | default), Job(clip, seed + 1, other))]
    runs = {(label, job.clip): run for job, answers in spread(work, jobs, arguments.jobs)
            for label, run in answers.items()}
    rows = []
    for label in exact | default | other:
        mean = metrics.mean_scores(metrics.score(runs[label, clip], clip.truth) for clip in clips)
        boxes = [np.concatenate([runs[name, clip].boxes[1:] for clip in clips])
                 for name in (label, *exact)]
        rows.append([label, f"{mean['mean_overlap']:.3f}", f"{mean['centre_error']:.2f}",
                     f'{overlap(*boxes).mean():.3f}',
                     f'{metrics.centre_errors(*boxes).mean():.2f}', f"{mean['update_ms']:.1f}"])
    print(f'\n`multiscale` on the first {EXACT_FRAMES} frames of each of its clips\n')
    print(markdown_table(['Search', 'Overlap with truth', 'Centre error', 'Overlap with exact',
                          'Distance from exact', 'ms a frame'], rows))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('sequences', help='a folder of OTB sequences')
    parser.add_argument('--parts', nargs='+', choices=[*PAPERS, 'exact'],
                        default=[*PAPERS, 'exact'])
    parser.add_argument('--seeds', nargs='+', type=int, default=[0, 1, 2])
    parser.add_argument('--no-recover', dest='recover', action='store_false',
                        help='run the defaults with recover=False')
    parser.add_argument('--csrt', action='store_true', help='time CSRT too, on the first seed')
    parser.add_argument('--jobs', type=int, default=os.cpu_count())
    parser.add_argument('--plots', type=Path, help='the folder to save plots in')
    arguments = parser.parse_args()
    use_one_thread()
    for part in arguments.parts:
        if part == 'exact':
            compare_with_exact(arguments)
        else:
            reproduce(part, arguments)


if __name__ == '__main__':
    main()
