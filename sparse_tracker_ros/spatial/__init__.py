"""From a box and depth to a position in metres."""
