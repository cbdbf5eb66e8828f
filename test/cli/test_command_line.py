import csv
import io
import json
import signal
import subprocess
import sys

import cv2
import numpy as np
from otb_folders import small_clip, write_images, write_mot, write_sequence
import pytest

from sparse_tracker_ros import create_tracker
from sparse_tracker_ros.cli.arguments import tracker_options
from sparse_tracker_ros.cli.main import build_parser
from sparse_tracker_ros.cli.track import follow
from sparse_tracker_ros.evaluation.reports.tables import markdown_table
from sparse_tracker_ros.evaluation.runs import run_tracker
from sparse_tracker_ros.geometry import overlap
from sparse_tracker_ros.media.video import TimedImage, VideoReader
from sparse_tracker_ros.options import describe
from sparse_tracker_ros.tracking import TRACKERS
from sparse_tracker_ros.tracking.tracker import Tracker

BOX = '62,42,36,36'


def boxes_in(text):
    return np.array([[float(row[name]) for name in ('x', 'y', 'width', 'height')]
                     for row in csv.DictReader(io.StringIO(text))])


def trackers_in(folder):
    return json.loads((folder / 'scores.json').read_text())['trackers']


def test_track_writes_what_the_api_gives(command, tmp_path):
    code, out, err = command(f'track clips/Short --box {BOX} --seed 3 --video new/seen.mp4')
    images, truth = zip(*small_clip(8))
    assert (code, err) == (0, '')
    assert out.splitlines()[:2] == ['frame,time,x,y,width,height,confidence,state',
                                    '0,0.000000,62.00,42.00,36.00,36.00,1.000,tracking']
    assert out.splitlines()[-1].startswith('7,0.233333,')
    assert boxes_in(out) == pytest.approx(
        run_tracker(create_tracker(seed=3), images, truth[0]).boxes, abs=0.006)
    assert overlap(boxes_in(out), truth).min() > 0.6
    assert VideoReader(tmp_path / 'new' / 'seen.mp4').frame_count == 8


@pytest.fixture
def gaps(monkeypatch):
    """The `dt` of each update, recorded on its way to the real tracker."""
    seen, update = [], Tracker.update
    monkeypatch.setattr(Tracker, 'update', lambda self, image, dt=None: (
        seen.append(dt), update(self, image, dt))[1])
    return seen


def test_track_passes_the_true_gap_at_any_rate(gaps):
    image, box = next(iter(small_clip(1)))
    frames = [TimedImage(time, image) for time in (5, 5.01, 5.05, 7.05, 7.05, 1, 1.1)]
    list(follow(create_tracker(), frames, box))
    assert gaps == pytest.approx([0.01, 0.04, 2, None, None, 0.1])


def test_track_and_evaluate_pass_the_rate_that_a_data_set_states(command, tmp_path, gaps):
    write_sequence(tmp_path / 'Slow', 3)
    command('evaluate Slow')
    assert gaps[-2:] == [None, None]
    (tmp_path / 'Slow' / 'seqinfo.ini').write_text('[Sequence]\r\nframeRate = 12.5\r\n')
    for line in ('evaluate Slow', 'benchmark Slow --tracker fused', f'track Slow --box {BOX}'):
        gaps.clear()
        command(line)
        assert gaps[-2:] == pytest.approx([0.08, 0.08])


def test_a_box_that_starts_left_of_the_image_is_clipped(command):
    assert boxes_in(command('track clips/Short --box -10,20,50,60')[1])[0].tolist() == [
        0, 20, 40, 60]


def test_a_bag_gives_the_boxes_of_its_images(command, tmp_path):
    bag_writing = pytest.importorskip('benchmarks.bag_writing', reason='needs rosbags')
    bag_writing.write_bag(tmp_path / 'bag', [image for image, _ in small_clip(8)],
                          {'/camera': 'bgr8', '/other': 'jpeg'})
    assert command(f'track bag --topic /camera --box {BOX} -o boxes.csv')[0] == 0
    assert np.array_equal(boxes_in((tmp_path / 'boxes.csv').read_text()),
                          boxes_in(command(f'track clips/Short --box {BOX}')[1]))


@pytest.mark.parametrize('signal_number', [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_keeps_its_rows_and_video(tmp_path, signal_number):
    folder = write_images(tmp_path / 'endless', [small_clip(1).frame(0)])
    for number in range(2, 3000):
        (folder / f'{number}.bmp').symlink_to('1.bmp')
    with subprocess.Popen(
            [sys.executable, '-m', 'sparse_tracker_ros', 'track', folder, '--box', BOX,
             '--video', tmp_path / 'seen.mp4'],
            stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True,
            # A shell's background job, which may be running the tests, ignores Ctrl-C.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
        lines = [process.stdout.readline() for _ in range(5)]
        process.send_signal(signal_number)
        lines += process.stdout.readlines()
        assert (process.wait(), process.stderr.read()) == (130, 'sparse_tracker: interrupted\n')
    assert 5 <= len(lines) < 3000
    assert all(line.endswith(',tracking\n') for line in lines[1:])
    assert len(list(VideoReader(tmp_path / 'seen.mp4'))) >= len(lines) - 2


@pytest.mark.parametrize('line, cause', [
    (f'track missing.mp4 --box {BOX}', 'missing.mp4 does not exist'),
    ('track clips/Short --box 1,2,3', 'four numbers'),
    ('track clips/Short --box 900,0,20,20 -o earlier.csv', 'outside the 160x120 image'),
    (f'track clips/Short --box {BOX} -o earlier.csv --video seen.gif', 'must end in'),
    (f'track clips/Short --box {BOX} -o clips/Short/img/1.bmp', 'already an input or output'),
    (f'track clips/Short --box {BOX} -o clips', 'cannot write a file at clips'),
    (f'track clips/Short --box {BOX} --topic /image', '--topic is for bags'),
    (f'track clips/Short --box {BOX} --threads 0', 'threads must be a whole number from 1'),
    (f'track clips/Short --box {BOX} --fused.recover maybe', 'must be true or false'),
    ('evaluate clips --tracker opencv-mil --fused.recover false', 'add --tracker fused'),
    ('evaluate clips --tracker nano', 'nano'),
    ('evaluate clips/Short --long-term', 'needs 68 frames'),
    ('evaluate clips --json clips/Short/groundtruth_rect.txt', 'already an input or output'),
    ('evaluate clips --variants', '--variants is for the follow test'),
    ('benchmark clips/Short/img', 'found no groundtruth_rect.txt'),
])
def test_an_error_is_one_line_and_costs_no_file(command, tmp_path, line, cause):
    (tmp_path / 'earlier.csv').write_text('kept')
    code, out, err = command(line)
    assert code in (1, 2)
    assert (out, err.count('\n')) == ('', 1)
    assert cause in err
    assert (tmp_path / 'earlier.csv').read_text() == 'kept'


@pytest.mark.parametrize('name', TRACKERS)
def test_every_option_of_a_tracker_is_a_flag(name):
    wanted = {option.name: not option.default if option.type is bool else option.high
              for option in describe(TRACKERS[name].Options)}
    flags = [f'--{name}.{option}={value}' for option, value in wanted.items()]
    arguments = build_parser().parse_args(['evaluate', 'clips', *flags])
    assert tracker_options(arguments, [name]) == {name: wanted}


def test_evaluate_gives_a_table_json_and_plots(command, tmp_path):
    code, out, _ = command('evaluate clips --targets short --trackers fused opencv-mil '
                           '--seeds 0 1 --jobs 1 --json scores.json --plots plots')
    trackers = trackers_in(tmp_path)
    overall = trackers['fused']['overall']
    assert code == 0
    assert list(trackers['fused']['targets']) == ['Short']
    assert (overall['precision'], overall['confidence_auc']) == (1, None)
    assert overall['success_auc'] > 0.7
    assert out.startswith('| fused | Published AUC | Wrong |')
    assert f'{overall["success_auc"]:.3f}' in out.splitlines()[-2]
    assert [len(each['overall']['success_auc_by_seed']) for each in trackers.values()] == [2, 1]
    for name in ('success', 'precision', 'error_Short'):
        assert cv2.imread(str(tmp_path / 'plots' / f'{name}.png')).std() > 10


def test_workers_change_no_score(command, tmp_path):
    scores = []
    for jobs in (1, 2):
        assert command(f'evaluate clips --jobs {jobs} --json scores.json')[0] == 0
        targets = trackers_in(tmp_path)['fused']['targets']
        scores.append({name: target['mean_overlap'] for name, target in targets.items()})
    assert list(scores[0]) == ['Long', 'Short']
    assert scores[0] == scores[1]


def test_the_long_term_test_reports_each_scenario(command, tmp_path, caplog):
    code, out, _ = command('evaluate clips --long-term --jobs 1 --json scores.json')
    summary = trackers_in(tmp_path)['fused']
    assert code == 0
    assert 'fewer in Short' in caplog.text
    assert list(summary['episodes']) == [
        f'Long/{name}' for name in ('cover', 'cut', 'pan', 'occluder', 'look-alike')]
    assert f'{summary["overall"]["absent_lost"]:.1%}' in out.splitlines()[-1]


def test_the_follow_test_gives_tables_json_and_a_sheet_of_each_stray(command, tmp_path):
    images, boxes = zip(*small_clip(10))
    # Both start on the flower, but the labels say that 2 is soon somewhere else.
    folder = write_mot(tmp_path / 'Hall', images, [
        (frame, person, *np.add(box if person == 1 or frame < 4 else (0, 0, 30, 30), (1, 1, 0, 0)))
        for frame, box in enumerate(boxes, start=1) for person in (1, 2)])
    (folder / 'follow.csv').write_text('id,first,last,gone\n1,1,10,13\n2,2,10,13\n')
    (tmp_path / 'plots').mkdir()
    (tmp_path / 'plots' / 'stray_fused_Hall.1_seed0.png').write_text('from an earlier tracker')
    code, out, _ = command('evaluate Hall --variants plain mirrored --jobs 1 --json scores.json '
                           '--plots plots')
    summary = trackers_in(tmp_path)['fused']
    assert code == 0
    assert summary['episodes']['Hall.1/mirrored'] == {
        'held': 1, 'wrong': 0, 'strayed': 0, 'first': 1, 'last': 10}
    assert summary['episodes']['Hall.2'] == {
        'held': 1 / 8, 'wrong': 7 / 8, 'strayed': 1, 'first': 2, 'last': 10}
    assert out.splitlines()[-1].replace(' ', '') == '|fused|0.562|0.438|0.500|4|'
    sheets = sorted((tmp_path / 'plots').iterdir())
    assert [sheet.name for sheet in sheets] == ['stray_fused_Hall.2_mirrored_seed0.png',
                                                'stray_fused_Hall.2_seed0.png']
    assert cv2.inRange(cv2.imread(str(sheets[1])), (40, 40, 220), (100, 100, 255)).sum() > 1e5


def test_benchmark_gives_times_and_ratios(command, tmp_path):
    code, out, _ = command('benchmark clips --frames 3 --trackers fused opencv-mil '
                           '--json scores.json')
    ours, peer = trackers_in(tmp_path).values()
    assert code == 0
    assert 'Targets: 2. Frames: 6.' in out
    assert 0 < ours['mean_ms'] <= ours['p99_ms']
    assert ours['speed_over_opencv-mil'] == peer['mean_ms'] / ours['mean_ms']


def test_a_name_in_a_table_stays_text():
    assert markdown_table(['Name', 'AUC'], [['a|<b>', '0.5']]).splitlines() == [
        '| Name    | AUC |', '| ------- | --: |', r'| a\|\<b> | 0.5 |']
