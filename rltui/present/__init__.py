"""Answers as words, tables and JSON, shared by the interface and the commands."""
