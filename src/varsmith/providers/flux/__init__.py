"""Flux's tofu-controller, whose resources can be imported."""
