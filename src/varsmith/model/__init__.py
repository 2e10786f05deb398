"""What users wrote: manifests and modules. All of it is read through `Files`."""
