"""Google Cloud's Secret Manager."""
