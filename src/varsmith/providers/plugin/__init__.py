"""The sources and targets that installed packages add."""
