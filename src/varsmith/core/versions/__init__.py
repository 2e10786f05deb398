"""Versions: their digests, the key that guards their secrets, and the Store port."""
