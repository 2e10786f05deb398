"""Files: the port through which all reading goes, what stands behind it, and atomic writes."""
