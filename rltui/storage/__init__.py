"""Where the bytes are: this machine, SSH or S3, and SQLite files. Nothing here writes to a run."""
