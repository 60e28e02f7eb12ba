"""What was parsed from quiet files, kept in the user's cache folder. Losing any of it costs only time."""
