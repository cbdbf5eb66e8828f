"""Ways to find a pose near a prediction."""
