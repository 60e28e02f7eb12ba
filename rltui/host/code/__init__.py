"""Keeping the code that a process was started with. Files are only read: nothing is imported and no program runs."""
