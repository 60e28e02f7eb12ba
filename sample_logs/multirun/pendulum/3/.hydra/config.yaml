algo: sac
env_id: Pendulum-v1
learning_rate: 0.001
seed: 1
total_timesteps: 20000
