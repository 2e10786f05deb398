"""Coder."""
