"""What a Terraform module declares, what it consists of, and the engine that runs it."""
