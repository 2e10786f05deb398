"""Where values are read from: one file a kind."""
