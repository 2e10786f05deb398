"""First manifests, from a workspace or from another operator's resources."""
