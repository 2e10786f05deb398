"""Where values are delivered: one file a kind. A target reads, says what it would change, and writes."""
