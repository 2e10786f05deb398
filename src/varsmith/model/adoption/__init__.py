"""What `init` writes for a whole repository: the discovered stacks, as a few sets."""
