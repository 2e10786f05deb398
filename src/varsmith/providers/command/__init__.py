"""Any program that prints values."""
