"""One self-contained page of all stacks against all variables."""
