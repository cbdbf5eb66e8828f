"""Turn a BGR image into a message."""

import cv2
import numpy as np
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header

JPEG_QUALITY = 80


def raw_message(image: np.ndarray, header: Header) -> Image:
    height, width = image.shape[:2]
    message = Image(header=header, height=height, width=width, encoding='bgr8', step=3 * width)
    # Assigning to `data` checks every byte in Python, which takes longer than a frame lasts.
    message.data.frombytes(np.ascontiguousarray(image).data.cast('B'))
    return message


def jpeg_message(image: np.ndarray, header: Header) -> CompressedImage:
    _, encoded = cv2.imencode('.jpg', image, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])
    message = CompressedImage(header=header, format='bgr8; jpeg compressed bgr8')
    message.data.frombytes(encoded.tobytes())
    return message
