"""Pure functions of runs and the time."""
