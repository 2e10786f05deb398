"""JSON, YAML and .env files as values that know their lines. Pure."""
