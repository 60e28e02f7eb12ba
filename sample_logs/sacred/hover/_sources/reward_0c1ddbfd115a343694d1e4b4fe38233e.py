def reward(height, tilt, thrust):
    """Hold the drone level at one metre."""
    error = abs(height - 1.0)
    return 1.0 - error
