"""The Kubernetes operator: a thin front on the core."""
