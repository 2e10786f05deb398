"""Where the ports are built, and handed to the core's parts."""
