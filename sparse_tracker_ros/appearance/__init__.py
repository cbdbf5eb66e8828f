"""What a target looks like: the models that every method shares."""
