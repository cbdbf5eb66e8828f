"""Labelled clips, as the benchmarks ship them."""
