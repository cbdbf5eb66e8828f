"""Appearance models: what a target looks like, and how well a window matches it."""
