"""A stand-in for a training script. The curves beside it are simulated."""

from reward import reward

print(reward(height=1.0, tilt=0.1, thrust=0.5))
