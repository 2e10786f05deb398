"""What Terraform's language and our file formats mean: problems, values, types and HCL. Pure."""
