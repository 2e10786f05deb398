"""Where values and modules are read from: the Source port, and what the core reads itself."""
