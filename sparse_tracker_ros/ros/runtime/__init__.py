"""What every ROS process here needs to start and stop."""
