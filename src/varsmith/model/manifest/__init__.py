"""The manifests: their schema, and loading them into a project."""
