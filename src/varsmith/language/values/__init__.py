"""Terraform values, their types, and conversion between them. Pure."""
