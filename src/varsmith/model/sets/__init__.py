"""Stack sets: many stacks from one template."""
