"""Where values are delivered: the Target port, and what all targets share."""
