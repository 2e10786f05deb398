"""Git: modules in other repositories, and the project's own history."""
