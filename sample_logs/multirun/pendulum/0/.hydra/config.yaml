algo: sac
env_id: Pendulum-v1
learning_rate: 0.0003
seed: 1
total_timesteps: 20000
