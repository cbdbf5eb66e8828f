"""The layout: imports go one way, and only one folder speaks ROS."""

import ast
from collections import Counter
from importlib.util import resolve_name
from pathlib import Path
from xml.etree import ElementTree

import pytest

ROOT = Path(__file__).resolve().parents[1]
PACKAGE = 'sparse_tracker_ros'
MODULES = sorted(path.relative_to(ROOT) for path in (ROOT / PACKAGE).rglob('*.py'))

# A part imports only itself and those before it.
LAYERS = ['geometry', 'frame', 'result', 'options', 'tuning', 'kernels', 'appearance',
          'methods', 'tracking', '__init__', 'spatial', 'media', 'stream', 'evaluation', 'cli',
          'ros', '__main__']
MAX_FILES_A_FOLDER = 13


def imported_names(module):
    package = '.'.join(module.parent.parts)
    for node in ast.walk(ast.parse((ROOT / module).read_text(encoding='utf-8'))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split('.') for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            origin = resolve_name('.' * node.level + (node.module or ''), package)
            yield from ([*origin.split('.'), alias.name] for alias in node.names)


def part_of(names):
    """Return the folder or file, directly inside the package, that a dotted name leads to."""
    parts = {module.with_suffix('').parts[1] for module in MODULES}
    return names[1] if names[1:] and names[1] in parts else '__init__'


@pytest.fixture(scope='module')
def imports():
    return [(module, part_of(module.with_suffix('').parts), names)
            for module in MODULES for names in imported_names(module)]


def test_imports_go_one_way(imports):
    upward = [f'{module} imports {".".join(names)}' for module, part, names in imports
              if names[0] == PACKAGE and LAYERS.index(part_of(names)) > LAYERS.index(part)]
    assert upward == []


def test_only_the_ros_folder_imports_ros(imports):
    ros = {entry.text for entry in ElementTree.parse(ROOT / 'package.xml').iter('exec_depend')}
    assert {part for _, part, names in imports if names[0] in ros} == {'ros'}


def test_the_manifest_declares_every_message_package_in_use(imports):
    declared = (ROOT / 'package.xml').read_text(encoding='utf-8')
    used = {names[0] for *_, names in imports if names[1:2] in (['msg'], ['srv'])}
    assert [package for package in used if f'>{package}<' not in declared] == []


def test_a_folder_can_be_taken_in_at_a_glance():
    counts = Counter(module.parent for module in MODULES if module.stem != '__init__')
    assert max(counts.values()) <= MAX_FILES_A_FOLDER
