"""The command line, the operator, the report and the Python API. Each builds the ports and calls the core."""
