"""The command line and what it stands on: sequences, metrics, reports and benchmarks."""
