"""Turning another tool's resource into a draft of a stack."""
