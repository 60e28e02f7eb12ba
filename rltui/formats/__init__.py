"""Bytes in, records out: one module a format. No file access and no clock."""
