"""Small labelled sequences for the tests."""

import cv2
import numpy as np

from sparse_tracker_ros.media.synthetic import SyntheticClip


def small_clip(length):
    return SyntheticClip((160, 120), (36, 36), length)


def write_images(folder, images):
    folder.mkdir(parents=True)
    for number, image in enumerate(images, start=1):
        cv2.imwrite(str(folder / f'{number}.bmp'), image)
    return folder


def write_sequence(folder, length):
    images, boxes = zip(*small_clip(length))
    write_images(folder / 'img', images)
    np.savetxt(folder / 'groundtruth_rect.txt', np.add(boxes, (1, 1, 0, 0)), '%.3f', ',')
    return folder


def write_mot(folder, images, rows, rate=10):
    """Write a MOTChallenge folder. `rows` are as in gt.txt."""
    write_images(folder / 'img1', images)
    (folder / 'gt').mkdir()
    np.savetxt(folder / 'gt' / 'gt.txt', rows, '%g', ',')
    (folder / 'seqinfo.ini').write_text(f'[Sequence]\nframeRate={rate}\n')
    return folder
