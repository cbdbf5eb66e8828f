"""Scoring and timing trackers on labelled clips."""
