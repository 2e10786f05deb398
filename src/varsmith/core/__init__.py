"""Resolve, check, own, version, plan, apply and run, through narrow ports. It knows no service's name."""
