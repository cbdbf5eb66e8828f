"""Write ROS 2 bags of images, for the benchmarks and the tests to read."""

from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np
from rosbags import rosbag2, typesys

FIRST_STAMP = 1_700_000_000


def write_bag(path: Path, images: Iterable[np.ndarray], topics: dict[str, str],
              storage: str = 'MCAP', compression: str | None = None) -> Path:
    """Record BGR images at 30 Hz on each topic, whose value is 'jpeg' or the encoding to claim."""
    store = typesys.get_typestore(typesys.Stores.ROS2_HUMBLE)
    types = store.types
    writer = rosbag2.Writer(path, version=8, storage_plugin=rosbag2.StoragePlugin[storage])
    if compression:
        writer.set_compression(rosbag2.CompressionMode[compression],
                               rosbag2.CompressionFormat.ZSTD)
    with writer:
        connections = [writer.add_connection(
            topic, 'sensor_msgs/msg/' + ('CompressedImage' if encoding == 'jpeg' else 'Image'),
            typestore=store) for topic, encoding in topics.items()]
        for index, image in enumerate(images):
            stamp = FIRST_STAMP * 10**9 + index * 10**9 // 30
            header = types['std_msgs/msg/Header'](
                types['builtin_interfaces/msg/Time'](*divmod(stamp, 10**9)), 'camera')
            for connection, encoding in zip(connections, topics.values()):
                fields = (('jpeg', cv2.imencode('.jpg', image)[1].ravel()) if encoding == 'jpeg'
                          else (*image.shape[:2], encoding, 0, image[0].nbytes, image.ravel()))
                message = types[connection.msgtype](header, *fields)
                # A message is recorded a little after its stamp.
                writer.write(connection, stamp + 10**7,
                             store.serialize_cdr(message, connection.msgtype))
    return path
