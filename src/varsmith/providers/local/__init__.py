"""This machine's files: the File source, the file target and the SQLite store."""
