"""A summary of runs for those who have no terminal: its content, and the forms that it is written in."""
