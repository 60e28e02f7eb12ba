"""Whether a run is alive, how far it has come and when it will end."""
