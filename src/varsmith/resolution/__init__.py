"""Precedence and checks. Pure."""
