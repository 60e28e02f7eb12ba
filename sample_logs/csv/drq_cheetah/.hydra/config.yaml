task_name: cheetah_run
seed: 1
action_repeat: 2
num_train_frames: 200000
lr: 1e-4
