"""The programs that go with the node."""
