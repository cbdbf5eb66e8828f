"""The multi-scale paper's tracker and its global model."""
