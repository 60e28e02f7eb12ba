"""Finding the files under a path, and following them as they change."""
