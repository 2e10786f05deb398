"""Discovery: the stacks of a repository that has no manifest, from position, names and keys."""
