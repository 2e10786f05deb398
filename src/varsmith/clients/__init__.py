"""HCP Terraform, Coder and Kubernetes: transport only."""
