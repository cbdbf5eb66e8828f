"""The MIL paper's tracker and its models."""
