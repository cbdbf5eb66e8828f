"""The ROS 2 node and its tools. Nothing outside this package imports ROS."""
