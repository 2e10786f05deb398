"""Terragrunt: turning its units into stacks, with the real `terragrunt render` to evaluate them."""
