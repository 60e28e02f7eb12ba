"""Tools for working on rltui. None of this is installed with it."""
