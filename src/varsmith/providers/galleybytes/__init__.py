"""GalleyBytes' terraform-operator, whose resources can be imported."""
