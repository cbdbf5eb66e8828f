"""Success, precision and per-frame error plots."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from sparse_tracker_ros.evaluation import metrics
from sparse_tracker_ros.evaluation.datasets.sequences import Sequence
from sparse_tracker_ros.evaluation.runs import Run
from sparse_tracker_ros.media.files import writing_to


def plot_paths(folder: Path, sequences: list[Sequence]) -> list[Path]:
    """Return where the success plot, the precision plot and each target's errors go."""
    names = ['success', 'precision', *(f'error_{sequence.name}' for sequence in sequences)]
    return [folder / f'{name}.png' for name in names]


def save_plots(results: dict[str, dict[Sequence, list[Run]]], folder: Path) -> None:
    """Write success.png, precision.png and an error_<target>.png for each target."""
    sequences = list(next(iter(results.values())))
    success_path, precision_path, *error_paths = plot_paths(folder, sequences)
    success, precision = {}, {}
    for name, runs in results.items():
        curves = [metrics.curves(run, sequence.truth) for sequence in runs
                  for run in runs[sequence]]
        shares, within = (np.mean(curve, axis=0) for curve in zip(*curves))
        success[f'{name} [{shares.mean():.3f}]'] = shares
        precision[f'{name} [{within[metrics.PRECISION_PIXELS]:.3f}]'] = within
    _save(success_path, 'Success [area under the curve]', metrics.OVERLAP_THRESHOLDS,
          success, 'Overlap threshold', 'Share of frames', top=1.02)
    _save(precision_path, f'Precision [at {metrics.PRECISION_PIXELS} px]',
          metrics.ERROR_THRESHOLDS, precision, 'Centre error threshold (px)', 'Share of frames',
          top=1.02)
    for sequence, path in zip(sequences, error_paths):
        errors = {name: np.mean([metrics.centre_errors(run.boxes, sequence.truth)
                                 for run in runs[sequence]], axis=0)
                  for name, runs in results.items()}
        # Matplotlib takes text between dollar signs for a formula.
        _save(path, sequence.name.replace('$', r'\$'),
              np.arange(len(sequence)), errors, 'Frame', 'Centre error (px)')


def _save(path: Path, title: str, x: np.ndarray, lines: dict[str, np.ndarray], x_label: str,
          y_label: str, top: float | None = None) -> None:
    from matplotlib.figure import Figure  # Slow to import, and only --plots needs it.
    figure = Figure(figsize=(5.5, 4), tight_layout=True)
    axes = figure.subplots()
    for label, y in lines.items():
        axes.plot(x, y, label=label)
    axes.set(title=title, xlabel=x_label, ylabel=y_label, xlim=(x[0], x[-1]), ylim=(0, top))
    axes.grid(alpha=0.3)
    axes.legend()
    with writing_to(path):
        figure.savefig(path, dpi=110)
