"""The task list, and running it or any other command on this machine."""
