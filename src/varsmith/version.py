"""The release's number, where every wing can read it."""

VERSION = "0.1.0"
