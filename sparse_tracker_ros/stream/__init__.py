"""A live stream with no ROS in it, on a clock that is passed in."""
