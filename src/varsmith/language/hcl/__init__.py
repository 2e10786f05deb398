"""HCL text to syntax to values, and back. Pure."""
