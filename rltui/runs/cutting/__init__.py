"""Stage 2: the files of a plan are cut into launches. `launches.cut` is the way in."""
