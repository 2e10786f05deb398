"""Which stacks depend on which, and working through them in that order."""
