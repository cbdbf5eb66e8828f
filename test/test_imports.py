"""Imports go one way: ros and offline -> trackers -> models -> kernels."""

import ast
from importlib.util import resolve_name
from pathlib import Path
from xml.etree import ElementTree

import pytest

ROOT = Path(__file__).resolve().parents[1]
PACKAGE = 'sparse_tracker_ros'
MODULES = sorted(path.relative_to(ROOT) for path in (ROOT / PACKAGE).rglob('*.py'))

# A part imports only itself and lower layers. A part not named here serves both ends.
LAYERS = {
    'geometry': 0, 'result': 1, 'kernels': 2, 'models': 3, 'trackers': 4, '__init__': 5,
    'offline': 7, 'ros': 7, '__main__': 8,
}
SERVES_BOTH_ENDS = 6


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


def may_import(importer, imported):
    upper, lower = (LAYERS.get(part, SERVES_BOTH_ENDS) for part in (importer, imported))
    return importer == imported or upper > lower or upper == lower == SERVES_BOTH_ENDS


@pytest.fixture(scope='module')
def imports():
    return [(module, part_of(module.with_suffix('').parts), names)
            for module in MODULES for names in imported_names(module)]


def test_imports_go_one_way(imports):
    upward = [f'{module} imports {".".join(names)}' for module, part, names in imports
              if names[0] == PACKAGE and not may_import(part, part_of(names))]
    assert upward == []


def test_only_the_ros_folder_imports_ros(imports):
    ros = {entry.text for entry in ElementTree.parse(ROOT / 'package.xml').iter('exec_depend')}
    assert {part for _, part, names in imports if names[0] in ros} == {'ros'}


def test_the_manifest_declares_every_message_package_in_use(imports):
    declared = (ROOT / 'package.xml').read_text(encoding='utf-8')
    used = {names[0] for *_, names in imports if names[1:2] in (['msg'], ['srv'])}
    assert [package for package in used if f'>{package}<' not in declared] == []
