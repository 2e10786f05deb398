"""Who owns a variable in a shared target, and what may be done to it. Pure."""
