"""Build the package, with colcon or with pip."""

from glob import glob
import os
from xml.etree import ElementTree

from setuptools import find_packages, setup

MANIFEST = ElementTree.parse('package.xml')
NAME = 'sparse_tracker_ros'
ROS_EXECUTABLES = ['nav2_follower', 'select_box', 'tracker_node', 'video_publisher']
LIBRARIES = [
    'matplotlib>=3.5',
    'numba>=0.55,!=0.58.0',
    'numpy>=1.21',
    'opencv-python-headless>=4.5,<6',
    'scikit-learn',
    'scipy>=1.8',
    'threadpoolctl',
    'tqdm',
]

setup(
    name=NAME,
    version=MANIFEST.findtext('version'),
    description=MANIFEST.findtext('description'),
    license=MANIFEST.findtext('license'),
    python_requires='>=3.10',
    packages=find_packages(include=[NAME, f'{NAME}.*']),
    package_data={f'{NAME}.appearance': ['*.json']},
    data_files=[
        ('share/ament_index/resource_index/packages', [f'resource/{NAME}']),
        (f'share/{NAME}', ['package.xml']),
        (f'share/{NAME}/config', glob('config/*')),
        (f'share/{NAME}/launch', glob('launch/*.launch.py')),
    ],
    # Under colcon the libraries come from rosdep, and apt's OpenCV has no name that pip knows.
    install_requires=[] if 'COLCON' in os.environ else LIBRARIES,
    extras_require={'bags': ['rosbags>=0.11.9'], 'test': ['hypothesis', 'pytest', 'pyyaml']},
    entry_points={
        'console_scripts': [
            f'sparse_tracker = {NAME}.cli.main:main',
            *(f'{tool} = {NAME}.ros.runtime.start:main' for tool in ROS_EXECUTABLES),
        ],
    },
    zip_safe=False,
)
