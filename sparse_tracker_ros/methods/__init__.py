"""Ways to find a warp near a prediction."""
