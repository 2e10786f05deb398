"""Where a change to a value goes, and whether it does what was asked. Nothing here writes."""
