"""The follow test: keep to one person among many."""
