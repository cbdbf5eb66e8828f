from otb_folders import write_sequence
import pytest

from sparse_tracker_ros.cli.main import main


@pytest.fixture(scope='module')
def clips(tmp_path_factory):
    root = tmp_path_factory.mktemp('clips')
    write_sequence(root / 'Short', 8)
    write_sequence(root / 'Long', 70)
    return root


@pytest.fixture
def command(capfd, clips, tmp_path, monkeypatch):
    """Run a command line in an empty folder, and return its exit code, output and errors."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / 'clips').symlink_to(clips)

    def run(line):
        try:
            code = main(line.split())
        except SystemExit as exit:
            code = exit.code
        return code, *capfd.readouterr()
    return run
