"""The `sparse_tracker` command, with a file for each of its commands."""
