"""Changing a value in a file, and no other byte of it."""
