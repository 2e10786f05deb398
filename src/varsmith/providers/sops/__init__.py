"""SOPS."""
