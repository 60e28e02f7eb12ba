"""The makers of sample_logs/, which make_samples.py calls."""
