"""What the names in a file are: `inference` decides it, and `writer` puts the numbers on those axes."""
