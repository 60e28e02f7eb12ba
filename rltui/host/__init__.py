"""What this machine knows of the runs: their processes, GPUs and SLURM jobs."""
