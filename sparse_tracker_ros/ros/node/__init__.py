"""The tracker node's inputs, outputs and services."""
