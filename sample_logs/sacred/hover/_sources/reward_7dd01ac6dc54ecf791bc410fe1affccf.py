def reward(height, tilt, thrust):
    """Hold the drone level at one metre."""
    error = abs(height - 1.0)
    wobble = 0.5 * tilt**2
    return 1.0 - error - wobble
