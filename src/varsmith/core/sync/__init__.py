"""Plan, apply, promote, release and waves: the path that every target shares."""
