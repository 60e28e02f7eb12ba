"""What frameworks and scripts print, and the files of their own that lie beside it."""
