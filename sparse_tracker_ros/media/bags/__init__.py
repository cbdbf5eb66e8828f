"""ROS 2 bags, whole or cut short, read with no ROS installed."""
