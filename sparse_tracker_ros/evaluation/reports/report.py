"""Present measures as tables and as JSON."""

from __future__ import annotations

import json
import math
from pathlib import Path
from typing import Any

from sparse_tracker_ros.evaluation.reports.tables import markdown_table, number
from sparse_tracker_ros.media.files import write_file

# Each measure's heading and format.
Columns = dict[str, tuple[str, str]]
ONE_PASS_COLUMNS: Columns = {
    'success_auc_lost_as_miss': ('Published AUC', '.3f'),
    'wrong': ('Wrong', '.3f'),
    'success_auc': ('AUC', '.3f'),
    'precision': ('Precision', '.3f'),
    'mean_overlap': ('Overlap', '.3f'),
    'centre_error': ('Error px', '.2f'),
    'success_rate': ('Success', '.3f'),
    'frame_rate': ('Hz', '.0f'),
    'visible_lost': ('Visible lost', '.1%'),
    'confidence_auc': ('Confidence AUC', '.3f'),
}
FOLLOW_COLUMNS: Columns = {
    'held': ('Held', '.3f'),
    'wrong': ('Wrong', '.3f'),
    'strayed': ('Strayed', '.3f'),
    'episodes': ('Episodes', 'd'),
}
LONG_TERM_COLUMNS: Columns = {
    'absent_lost': ('Absent lost', '.1%'),
    'frames_until_lost': ('Frames until lost', '.1f'),
    'lost_within_3': ('Within 3', '.1%'),
    'back_on_target': ('Back, IoU>0.5', '.1%'),
    'back_loosely': ('IoU>0.3', '.1%'),
    'back_wrong': ('Wrong', '.1%'),
    'visible_lost': ('Visible lost', '.1%'),
    'visible_lost_before': ('Before going', '.1%'),
}


def measures_table(title: str, rows: dict[str, dict[str, float]], columns: Columns) -> str:
    """Return a table with a row for each named set of measures."""
    return markdown_table(
        [title, *(heading for heading, _ in columns.values())],
        ([name, *(number(row[key], style) for key, (_, style) in columns.items())]
         for name, row in rows.items()))


def evaluation_tables(summaries: dict[str, dict[str, Any]], parts: list[str],
                      columns: Columns) -> str:
    """Return a table for each of `parts` of each tracker's summary, then all side by side."""
    tables = [measures_table(name, summary[part], columns)
              for name, summary in summaries.items() for part in parts]
    overall = {name: summary['overall'] for name, summary in summaries.items()}
    return '\n\n'.join([*tables, measures_table('Overall', overall, columns)])


def write_json(path: Path, content: dict[str, Any]) -> None:
    """Write standard JSON, which has null for NaN."""
    text = json.dumps(_without_nan(content), indent=2, allow_nan=False)
    write_file(path, f'{text}\n'.encode())


def _without_nan(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nan(item) for key, item in value.items()}
    return None if isinstance(value, float) and math.isnan(value) else value
