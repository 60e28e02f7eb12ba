"""Finding runs, following files, noticing change."""
