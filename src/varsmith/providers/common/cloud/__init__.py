"""What the sources that stand on a cloud vendor's SDK share."""
