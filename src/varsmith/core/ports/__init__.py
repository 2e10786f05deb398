"""What the core needs of the world. A front builds each once."""
