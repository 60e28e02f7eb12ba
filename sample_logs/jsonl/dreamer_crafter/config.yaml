batch_length: 64
batch_size: 16
run:
  log_every: 120
  steps: 100000.0
  train_ratio: 512.0
seed: 0
task: crafter_reward
