"""A folder for each outside system. One is loaded when a manifest names it."""
