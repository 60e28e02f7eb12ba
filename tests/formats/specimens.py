"""One made-up log for each shape that a format reads, and what it says."""

import json
from dataclasses import dataclass, field

from tests.formats.optuna_stores import Tried, journal

NAN = float("nan")


@dataclass
class Specimen:
    format: str
    file: str
    text: str
    headline: str
    points: list  # of the headline: (step, value)
    also: dict = field(default_factory=dict)  # other metrics' points
    absent: tuple = ()
    config: dict = field(default_factory=dict)
    progress: tuple | None = None  # done, total, unit
    end: str | None = None


def joyrl(*messages, name="SimpleLog"):
    return "".join(f"2023-06-01 09:00:{i:02} - {name} - INFO: - {text}\n" for i, text in enumerate(messages))


def joyrl_table(title, *rows):
    cells = (f"{name:^20}\t{value:^20}\t<class '{kind}'>" for name, value, kind in rows)
    return title, "=" * 80, "Name\tValue\tType", *cells, "=" * 80


def framed(rows, align="<"):
    lines = [f"| {key:{align}24} | {value!s:{align}10} |" for key, value in rows]
    return "\n".join(["-" * 41, *lines, "-" * 41, ""])


def areal_box(reward):
    row = f"│ ppo_actor/grad_norm │  2.0000e-01 │ ppo_actor/task_reward/avg │ {reward:11.4e} │"
    return "╒" + "═" * 77 + "╕", row, "╘" + "═" * 77 + "╛"


def sb3_table(step, reward, seconds=None):
    clock = [("   time_elapsed", step // 100 if seconds is None else seconds), ("   total_timesteps", step)]
    return framed([("rollout/", ""), ("   ep_rew_mean", reward), ("note", "warm"), ("time/", ""), *clock])


def dashed(stamp, rows):
    lines = ["-" * 24 + "  " + "-" * 9, *(f"{name:24}  {value}" for name, value in rows)]
    return "".join(f"{stamp}{line}\n" for line in [*lines, lines[0]])


def rlpyt_table(minute, iteration, steps, reward):
    rows = [("Diagnostics/Iteration", iteration), ("Diagnostics/CumTime (s)", minute * 60)]
    rows += [("Diagnostics/CumSteps", steps), ("ReturnAverage", reward), ("lossAverage", "nan")]
    return dashed(f"2021-02-03 10:{minute:02}:00.000100  | ", rows)


def rsl_block(iteration, reward, newer=False):
    steps = [("Total steps" if newer else "Total timesteps", (iteration + 1) * 100)]
    values = [("Mean value loss", "0.0123"), ("Mean reward", reward)]
    clock = [("Iteration time", "2.00s"), ("Time elapsed", "00:00:02") if newer else ("Total time", "2.00s")]
    rows = [*steps, *values, *clock] if newer else [*values, *steps, *clock]
    body = "".join(f"{name + ':':>35} {value}\n" for name, value in [*rows, ("ETA", "-3.0s")])
    return f"{'#' * 80}\n    \x1b[1m Learning iteration {iteration}/50 \x1b[0m\n\n{body}\n"


def tune_record(iteration, reward, **more):
    record = {"env_runners": {"episode_return_mean": reward}, "num_env_steps_sampled_lifetime": iteration * 400.0}
    record |= {"training_iteration": iteration, "time_this_iter_s": 5.0, "timestamp": 1700000000 + 5 * iteration}
    record |= {"date": f"2023-11-14_22-13-{20 + 5 * iteration}", "pid": 7, "done": False, "config": {"lr": 0.01}}
    return json.dumps(record | more) + "\n"


def tune_yaml(trial, step, reward, done="false"):
    body = f"  done: {done}\n  episode_reward_mean: {reward}\n  info:\n    kl: .nan\n  pid: 3\n"
    return f"Result for {trial}:\n{body}  timesteps_total: {step}\n  training_iteration: {step // 100}\n  \n"


def tune_box(title, rows):
    body = "".join(f"│ {name:36}{value:>8} │\n" for name, value in rows)
    return f"╭{'─' * 46}╮\n│ {title:44} │\n├{'─' * 46}┤\n{body}╰{'─' * 46}╯\n"


def batch(**columns):
    return json.dumps({"type": "SampleBatch", "obs": "BCJNGGhA", **columns}) + "\n"


def bar(count, total, seconds, label=""):
    return f"\r{label}{100 * count // total:3}%|##   | {count}/{total} [00:{seconds:02}<00:10, 1.00s/it]"


def lines(*texts):
    return "".join(f"{text}\n" for text in texts)


LEROBOT = "INFO 2026-01-05 10:00:00 ot_train.py:164 "
RAY = "\x1b[36m(TaskRunner pid=42)\x1b[0m "
TRACEBACK = 'Traceback (most recent call last):\n  File "train.py", line 9, in <module>\n    main()\n'

SPECIMENS = {
    "simplelog tables": Specimen(
        "simplelog",
        "log.txt",
        joyrl(
            *joyrl_table("General Configs:", ("max_episode", "3", "int"), ("render_mode", "human", "str")),
            *joyrl_table(
                "Env Configs:",
                *[("render_mode", "None", "str"), ("double", "1", "bool"), ("low", "-inf", "float")],
                *[("sizes", "[64, 'a']", "str"), ("dir", r"E:\my runs\x", "str"), ("tau", "0.5", "str")],
            ),
            "n_states: 4, n_actions: 2",
            "episode: 0, ep_reward: -1.500, ep_step: 200",
            "learner id: 0, update_step: 500, online_eval_reward: 9.500",
            "learner 0 for current update step obtain a better online_eval_reward: 9.500, save the best model!",
            "Interactor 0 finished episode 1 with reward 22.000 in 22 steps, truncated: False, terminated: True",
            "[Trainer.run] Finish training! Time cost: 2.1 s",
        ),
        "ep_reward",
        [(0, -1.5), (1, 22)],
        {"ep_step": [(0, 200), (1, 22)], "online_eval_reward": [(500, 9.5)]},
        ("n_states",),
        {
            "General Configs/render_mode": "human",
            "Env Configs/render_mode": None,
            "Env Configs/double": True,
            "Env Configs/low": -float("inf"),
            "Env Configs/sizes": [64, "a"],
            "Env Configs/tau": 0.5,
            "Env Configs/dir": r"E:\my runs\x",
        },
        (2, 3, "episodes"),
        "finished",
    ),
    "simplelog 2022": Specimen(
        "simplelog",
        "logs/log.txt",
        joyrl(
            "Env: CartPole-v1, Algorithm: DQN, Device: cpu",
            "Episode: 1/9, Reward: 1.00: Epislon: 0.5",
            "Episode: 2/9, Steps:7 Reward: 3.00",
            "Episode: 3/9, Reward: 16.100, -131.000, Step: 131",
            "Current episode 3 has the best eval reward: 10.000",
            name="r",
        ),
        "ep_reward",
        [(1, 1), (2, 3), (3, 16.1)],
        {"epsilon": [(1, 0.5)], "ep_step": [(2, 7), (3, 131)], "ep_reward_2": [(3, -131)]},
        config={"Run/algo_name": "DQN"},
        progress=(3, 9, "episodes"),
    ),
    "rlpyt log": Specimen(
        "rlpyt",
        "debug.log",
        "2021-02-03 10:00:00.000100  | ppo_0 Running 500 iterations of minibatch RL.\n0% [###   ] 100% | ETA: 00:00:33"
        + rlpyt_table(1, 99, "1.024e+06", -20.4)
        + "using seed 0\n"
        + rlpyt_table(2, 199, "2.048e+06", -18),
        "ReturnAverage",
        [(1024000, -20.4), (2048000, -18)],
        {"Diagnostics/CumTime (s)": [(1024000, 60), (2048000, 120)]},
        ("ETA", "using seed"),
        progress=(200, 500, "iterations"),
    ),
    "rlkit log": Specimen(
        "rlpyt",
        "debug.log",
        "".join(
            f"2020-02-21 16:35:0{n}.986798 EST | [sac] Epoch {n} finished\n"
            + dashed("", [("eval/num steps total", 7), ("expl/num steps total", n * 10), ("eval/Average Returns", -n)])
            for n in (1, 2)
        ),
        "eval/Average Returns",
        [(10, -1), (20, -2)],
    ),
    "rlpyt csv": Specimen(
        "rlpyt",
        "progress.csv",
        "ReturnAverage,Diagnostics/CumSteps,GameScoreAverage\r\n1.5,100,nan\r\n2.5,200,40\r\n",
        "GameScoreAverage",
        [(100, NAN), (200, 40)],
    ),
    "sb3 console": Specimen(
        "sb3",
        "train.log",
        lines("========== Hop-v1 ==========", "Seed: 22", "OrderedDict([('gamma', 0.98),", "  ('n_timesteps', 300)])")
        + "Overwriting n_timesteps with n=5000\n"
        + sb3_table(2048, "-1.23e+03")
        + lines("Eval num_timesteps=4000, episode_reward=-12.56 +/- 10.00", "Success rate: 50.00%")
        + framed([("eval/", ""), ("   mean_reward", -12.6), ("time/", ""), ("   total_timesteps", 4000)])
        + sb3_table(4096, "nan")
        + lines("| a | 1 |", "Saving to logs/ppo/Hop-v1_1"),
        "rollout/ep_rew_mean",
        [(2048, -1230), (4096, NAN)],
        {"eval/mean_reward": [(4000, -12.56)], "eval/success_rate": [(4000, 0.5)]},
        ("rollout/", "note", "a"),
        {"args/seed": 22, "hyperparameters/gamma": 0.98},
        (4096, 5000, "steps"),
        "closed",
    ),
    "sb3 with a bar": Specimen(
        "sb3",
        "nohup.out",
        sb3_table(100, 1) + " 45% ━━━━╸━━━ 4,500/10,000  [ 0:01:00 < 0:01:13 , 750 it/s ]\n",
        "rollout/ep_rew_mean",
        [(100, 1)],
        progress=(100, 10000, "steps"),
    ),
    "baselines without a step": Specimen(
        "sb3",
        "log.txt",
        "".join(framed([("% time spent exploring", 98), ("mean 100 episode reward", n)]) for n in (5, 7)),
        "mean 100 episode reward",
        [(1, 5), (2, 7)],
        progress=(2, None, "records"),
    ),
    "sb3 csv": Specimen(
        "sb3",
        "progress.csv",
        'rollout/ep_rew_mean,time/total_timesteps,note,train/loss\n21.5,2048,"a, b",\n,4000,,0.25\n30.25,4096,,nan\n',
        "rollout/ep_rew_mean",
        [(2048, 21.5), (4096, 30.25)],
        {"train/loss": [(4000, 0.25), (4096, NAN)]},
        ("note",),
    ),
    "sb3 json": Specimen(
        "sb3",
        "progress.json",
        lines(*(f'{{"rollout/ep_rew_mean": {v}, "time/total_timesteps": {s}}}' for s, v in ((8, 1.5), (16, "NaN")))),
        "rollout/ep_rew_mean",
        [(8, 1.5), (16, NAN)],
    ),
    "monitor": Specimen(
        "sb3",
        "0.monitor.csv",
        '#{"t_start": 1700000000.5, "env_id": "Hop-v1"}\nr,l,t\r\n12.5,10,0.5\r\n-3.25,30,1.5\r\n',
        "episode_return",
        [(10, 12.5), (40, -3.25)],
        absent=("t",),
        config={"env_id": "Hop-v1"},
    ),
    "monitor without a header": Specimen(
        "sb3", "monitor.csv", "-8.5,40,0.75\n2,5,1\n", "episode_return", [(40, -8.5), (45, 2)]
    ),
    "coach csv": Specimen(
        "coach",
        "trace.csv",
        lines(
            "Episode #,Training Iter,In Heatup,Total steps,Training Reward,Shaped Training Reward,Evaluation Reward",
            *("1,0.0,1.0,20.0,,,", "2,31.0,0.0,66.0,0.0,3.5,", "3,58.0,0.0,93.0,0.0,4.5,"),
        ),
        "Shaped Training Reward",
        [(66, 3.5), (93, 4.5)],
        absent=("Evaluation Reward",),
    ),
    "coach console": Specimen(
        "coach",
        "coach.log",
        lines(
            "Heatup> Name=main_level/agent, Worker=0, Episode=1, Total reward=1, Steps=10, Training iteration=0",
            "Training> Name=main_level/agent, Worker=0, Episode=2, Total reward=35.5, Steps=420, Training iteration=3",
            "Policy training> Surrogate loss=-0.5, KL divergence=0.01, training epoch=0",
            "Testing> Name=main_level/agent, Worker=0, Episode=2, Total reward=99, Steps=420, Training iteration=3",
            "2020-01-31-10:00:00.000000 \x1b[95mTraining\x1b[0m - \x1b[94mName: \x1b[0mmain_level/agent Worker: 0 "
            "Episode: 3 Total reward: 40 Steps: 500 Training iteration: 4",
        ),
        "Total reward",
        [(420, 35.5), (500, 40)],
        {"Surrogate loss": [(420, -0.5)], "Testing/Total reward": [(420, 99)]},
        ("reward", "Worker"),
    ),
    "tune results": Specimen(
        "rllib",
        "result.json",
        tune_record(1, "null") + tune_record(2, None) + tune_record(3, 7.5, done=True),
        "env_runners/episode_return_mean",
        [(400, NAN), (1200, 7.5)],
        absent=("pid", "timestamp", "config/lr", "done"),
        config={"lr": 0.01},
        end="finished",
    ),
    "tune csv": Specimen(
        "rllib",
        "progress.csv",
        "episode_reward_mean,timesteps_total,done,training_iteration,time_total_s,hist_stats/episode_reward\n"
        '1.5,100,False,1,2.5,[3.0]\n2.5,200,True,2,5.5,"[3.0,\n 4.0]"\n',
        "episode_reward_mean",
        [(100, 1.5), (200, 2.5)],
        absent=("hist_stats/episode_reward",),
        end="finished",
    ),
    "tune console": Specimen(
        "rllib",
        "train.log",
        tune_yaml("PPO_a_00000", 100, 1.5) + "== Status ==\n" + tune_yaml("PPO_a_00000", 200, 2.5, "true"),
        "episode_reward_mean",
        [(100, 1.5), (200, 2.5)],
        {"info/kl": [(100, NAN), (200, NAN)]},
        ("pid",),
        end="finished",
    ),
    "tune boxes": Specimen(
        "rllib",
        "train.log",
        "Trial PPO_a_00000 started with configuration:\n"
        + tune_box("Trial PPO_a_00000 config", [("lr", "0.01")])
        + "Trial PPO_a_00000 finished iteration 2 at 2025-01-01 10:00:00. Total running time: 9s\n"
        + tune_box("Trial PPO_a_00000 result", [("env_runners/episode_return_mean", 41.25), ("timesteps_total", 80)])
        + "Trial PPO_a_00000 completed after 2 iterations at 2025-01-01 10:00:01. Total running time: 10s\n",
        "env_runners/episode_return_mean",
        [(80, 41.25)],
        config={"lr": 0.01},
        end="finished",
    ),
    "sample batches": Specimen(
        "rllib",
        "output-2019-02-03_20-27-20_worker-0_0.json",
        batch(eps_id=[7, 7, 9], actions=[1, 0, 1], rewards=[1.0, 2.0, 0.5], dones=[False, True, False])
        + batch(eps_id=[9], actions=[1], rewards=[0.25], terminateds=[False], truncateds=[True]),
        "episode_return",
        [(2, 3), (4, 0.75)],
        {"episode_length": [(2, 2), (4, 2)], "action_share/0": [(2, 0.5), (4, 0)]},
        ("obs", "eps_id"),
    ),
    "spinup progress": Specimen(
        "spinup",
        "progress.txt",
        "Epoch\tAverageEpRet\tGlobal Reward\tTime Steps\tTime\n1\t21.5\t3\t3999\t3.9\n2\tnan\t\t7999\t7.8\n",
        "AverageEpRet",
        [(3999, 21.5), (7999, NAN)],
        {"Global Reward": [(3999, 3)]},
    ),
    "spinup console": Specimen(
        "spinup",
        "train.log",
        '\x1b[36;1mSaving config:\n\x1b[0m\n{\n    "epochs":\t3,\n    "steps_per_epoch":\t4000,\n    "logger":\t{}\n}\n'
        + "".join(
            framed([("Epoch", n), ("AverageEpRet", n), ("TotalEnvInteracts", f"{4 * n}e+03")], ">") for n in (1, 2)
        ),
        "AverageEpRet",
        [(4000, 1), (8000, 2)],
        config={"epochs": 3},
        progress=(8000, 12000, "steps"),
    ),
    "rsl_rl 1": Specimen(
        "rslrl",
        "train.log",
        "| 0 | name | 1.5 |\nvideo_length: 200\n" + rsl_block(0, "3.41") + rsl_block(1, "nan"),
        "Mean reward",
        [(100, 3.41), (200, NAN)],
        absent=("ETA", "video_length"),
        progress=(2, 50, "iterations"),
    ),
    "rsl_rl 5": Specimen(
        "rslrl",
        "train.log",
        rsl_block(7, "1.5", True) + "Training time: 9.1 seconds\n",
        "Mean reward",
        [(800, 1.5)],
        end="finished",
    ),
    "rl_games": Specimen(
        "rslrl",
        "train.log",
        lines(
            "fps step: 135 fps step and policy inference: 113 fps total: 37 epoch: 2/500 frames: 65536",
            "saving next best rewards:  [41.27]",
        ),
        "best reward",
        [(65536, 41.27)],
        {"fps step": [(65536, 135)]},
        progress=(2, 500, "epochs"),
    ),
    "verl": Specimen(
        "llmrl",
        "verl.log",
        lines(
            RAY + "{'actor_rollout_ref': {'actor': {'clip': 0.2,",
            "(Worker pid=43)   'stray': 1}",
            RAY + "                                 'lr': 1e-06}}}",
            RAY + "Total training steps: 300",
            RAY + "step:1 - critic/lr(1e-4):np.float64(-2.9e-05) - critic/score/mean:0.34 - timing_s/step:41.2",
            *(
                RAY + text
                for text in ("The answer: step: 3, x = 5", *TRACEBACK.splitlines(), "ValueError: in an answer")
            ),
            RAY + "step:2 - critic/score/mean:0.120slurmstepd: hello [repeated 2x across cluster]",
        ),
        "critic/score/mean",
        [(1, 0.34), (2, 0.12)],
        {"critic/lr(1e-4)": [(1, -2.9e-05)]},
        ("pid", "x"),
        {"actor_rollout_ref/actor/lr": 1e-06},
        (2, 300, "steps"),
    ),
    "trl": Specimen(
        "llmrl",
        "grpo.log",
        bar(3, 3, 1, "Loading: ")
        + bar(10, 50, 10)
        + "{'loss': 0.0, 'grad_norm': nan, 'reward': 0.5, 'note': None, 'epoch': 0.2}\n"
        + bar(20, 50, 20)
        + "\r{'loss': '0.0113', 'reward': '0.6432', 'epoch': '0.4'}\n"
        + bar(8, 8, 2)
        + "\n{'eval_loss': 0.68, 'epoch': 0.4}\n",
        "reward",
        [(10, 0.5), (20, 0.6432)],
        {"grad_norm": [(10, NAN)], "eval_loss": [(20, 0.68)]},
        progress=(20, 50, "steps"),
    ),
    "trl buffered": Specimen(
        "llmrl",
        "dpo.log",
        bar(30, 30, 30)
        + lines(*(f"{{'loss': 0.{n}, 'epoch': 0.{n}}}" for n in (3, 2, 1)), "{'train_runtime': 30.1, 'epoch': 1.0}"),
        "loss",
        [(1, 0.3), (2, 0.2), (3, 0.1)],
        progress=(30, 30, "steps"),
        end="finished",
    ),
    "easyr1": Specimen(
        "llmrl",
        "easyr1.log",
        lines(
            *("Config", "trainer:", "  total_epochs: 15", "", "Total training steps: 300", "Step 1", "x: 5", ""),
            *("Step 121", "actor:", "  lr: 1.0e-06", "reward:", "  overall: 0.5", "timing_s:", "  step: 88.0", ""),
            *("Step 122", "actor:", "  lr: .nan", "reward:", "  overall: 0.75", "timing_s:", "  step: 12.0", ""),
        ),
        "reward/overall",
        [(121, 0.5), (122, 0.75)],
        {"actor/lr": [(121, 1e-06), (122, NAN)]},
        ("x", "overall"),
        {"trainer/total_epochs": 15},
        (122, 300, "steps"),
    ),
    "slime": Specimen(
        "llmrl",
        "slime.log",
        lines(
            *("------ arguments ------", "  num_rollout ........ 30", "------ end of arguments ------"),
            "[2026-01-05 10:00:01] Decode batch, #running-req: 51, token usage: 0.31",
            "[2026-01-05 10:00:30] data.py:1 - rollout 0: {'rollout/rewards': 1e-09, 'rollout/raw_reward': 0.25}",
            "[2026-01-05 10:00:40] model.py:6 - step 0: {'train/pg_loss': 0.5}",
            "[2026-01-05 10:00:50] model.py:6 - step 1: {'train/pg_loss': 0.25}",
            "[2026-01-05 10:00:55] rollout.py:7 - eval 0: {'eval/aime': 0.125}",
            "[2026-01-05 10:01:30] data.py:1 - rollout 1: {'rollout/rewards': 2e-09, 'rollout/raw_reward': 0.5}",
        ),
        "rollout/raw_reward",
        [(0, 0.25), (1, 0.5)],
        {"train/pg_loss": [(0, 0.5), (1, 0.25)], "eval/aime": [(0, 0.125)]},
        ("token usage",),
        {"num_rollout": 30},
        (2, 30, "steps"),
    ),
    "openrlhf": Specimen(
        "llmrl",
        "openrlhf.log",
        lines(
            "Train epoch [1/1]: 100%|####| 4/4 [00:02<00:00, 1.00it/s, act_loss=0.03, reward=0.9]",
            *(
                f"INFO 01-05 10:0{n}:09 ppo_trainer.py:5] Global step {n}: {{'reward': 0.{n}, 'return': 0.001, "
                "'policy_loss': 0.1, 'actor_lr': 1e-06}"
                for n in (1, 2)
            ),
            "INFO 01-05 10:03:00 ppo_trainer.py:6] Done, global_step 2, eval_metrics: {'eval_math_pass1': 0.5}",
        ),
        "reward",
        [(1, 0.1), (2, 0.2)],
        {"eval_math_pass1": [(2, 0.5)]},
        ("act_loss",),
        progress=(2, None, "steps"),
    ),
    "lerobot": Specimen(
        "lerobot",
        "lerobot.log",
        lines(
            LEROBOT + "{'log_freq': 400,",
            " 'mode': <Mode.MEAN: 'MEAN'>}",
            LEROBOT + "cfg.steps=2000 (2K)",
            *(
                f"{LEROBOT}step:{step} smpl:6K ep:11 epch:0.21 loss:{loss} grdn:61.400 updt_s:0.090"
                for step, loss in (("400", 4), ("800", 3), ("1K", 2), ("2K", 1.5), ("2K", 1))
            ),
            LEROBOT + "End of training",
        ),
        "loss",
        [(400, 4), (800, 3), (1200, 2), (1600, 1.5), (2000, 1)],
        absent=("smpl", "log_freq"),
        config={"log_freq": 400},
        progress=(2000, 2000, "steps"),
        end="finished",
    ),
    "pufferlib": Specimen(
        "pufferlib",
        "train.log",
        lines(
            *(
                line
                for steps, epoch, score in (("0", 0, 0), ("750.0K", 1, 1.5), ("750.0K", 1, 1.5), ("1.5m", 2, 2.5))
                for line in (
                    "╭" + "─" * 66 + "╮",
                    "│  PufferLib 3.0      CPU: 90.0%    GPU: 40.0%                     │",
                    "│  Summary     Value    Evaluate   3s  30%    Losses        Value  │",
                    "│  Env          maze      Env      1s  10%    value_loss    0.500  │",
                    f"│  Steps    {steps:>8}      Misc     1s  10%    entropy       1.200  │",
                    f"│  Epoch    {epoch:>8}    Train      5s  50%                         │",
                    "│  User Stats      Value    User Stats       Value                 │",
                    f"│  episode_return  {score:>5}    episode_length  20.000                 │",
                    "╰" + "─" * 66 + "╯",
                )
            )
        ),
        "episode_return",
        [(750_000, 1.5), (1_500_000, 2.5)],
        also={"value_loss": [(750_000, 0.5), (1_500_000, 0.5)], "episode_length": [(750_000, 20), (1_500_000, 20)]},
        absent=("Misc", "Train", "Env"),
        config={"env": "maze"},
        progress=(1_500_000, None, "steps"),
    ),
    "areal": Specimen(
        "llmrl",
        "main.log",
        lines(
            *(
                line
                for step, reward in ((1, -1.5), (2, 0.5))
                for line in (
                    *areal_box(reward),
                    f"20260105-10:0{step}:00.100 master INFO: Epoch 1/2 step {step}/30 (global step {step}) finishes.",
                )
            )
        ),
        "ppo_actor/task_reward/avg",
        [(1, -1.5), (2, 0.5)],
        also={"ppo_actor/grad_norm": [(1, 0.2), (2, 0.2)]},
        progress=(2, 60, "steps"),
    ),
    "areal, step first": Specimen(
        "llmrl",
        "trainer.log",
        lines(
            *(
                line
                for step, reward in ((1, -1.5), (2, 0.5))
                for line in (
                    f"20260105-10:0{step}:00.100 StatsLogger INFO: Epoch 1/2 Step {step}/30 Train step {step}/60 done.",
                    *areal_box(reward),
                )
            )
        ),
        "ppo_actor/task_reward/avg",
        [(1, -1.5), (2, 0.5)],
        progress=(2, 60, "steps"),
    ),
    "sample factory": Specimen(
        "samplefactory",
        "sf_log.txt",
        lines(
            *(
                f"[2026-01-05 10:00:{second},120][42] {text}"
                for second, frames, reward in ((10, 4096, 1.5), (15, 8192, 2.5))
                for text in (
                    f"Fps is (10 sec: 819.2, 60 sec: nan, 300 sec: nan). Total num frames: {frames}. "
                    "Throughput: 0: 210.4. Samples: 1012. Policy #0 lag: (min: 0.0, avg: 0.5, max: 2.0)",
                    f"Avg episode reward: [(0, '{reward}')]",
                    "Saving new best policy, reward=9.000!",
                )
            ),
            "[2026-01-05 10:00:16,000][42] Collected {0: 8200}, FPS: 859.5",
            "[2026-01-05 11:00:00,000][43] Avg episode reward: 4.1, avg true_objective: 4.1",
            *TRACEBACK.splitlines(),
            "ValueError: in playback",
        ),
        "Avg episode reward",
        [(4096, 1.5), (8192, 2.5)],
        absent=("avg", "reward"),
        progress=(8200, None, "steps"),
        end="closed",
    ),
    "lightning": Specimen(
        "csv",
        "metrics.csv",
        "epoch,step,train_loss,val_loss\r\n0,49,0.91,\r\n0,62,,0.84\r\n1,99,0.77,NA\r\n",
        "val_loss",
        [(62, 0.84)],
        {"train_loss": [(49, 0.91), (99, 0.77)]},
    ),
    "keras": Specimen(
        "csv",
        "training.log",
        'epoch,loss,sizes\r\r\n0,0.9,"[1, 2]"\r\r\n1,0.5,"[1, 2]"\r\r\n2,0.4,"[1, 2]"\r\r\n1,0.3,"[1, 2]"\r\r\n',
        "loss",
        [(0, 0.9), (1, 0.5), (2, 0.4), (1, 0.3)],
        absent=("sizes",),
    ),
    "episode lengths named steps": Specimen(
        "csv",
        "log_0.csv",
        "episode,steps,reward\n1,30,1.5\n2,12,2.5\n3,50,3.5\n4,9,4.5\n",
        "reward",
        [(1, 1.5), (2, 2.5), (3, 3.5), (4, 4.5)],
        progress=(4, None, "episodes"),
    ),
    "torchrl": Specimen("csv", "scalars/train/reward.csv", "0,1.5\n1,2.5\n", "train/reward", [(0, 1.5), (1, 2.5)]),
    "json lines": Specimen(
        "jsonl",
        "metrics.jsonl",
        lines(
            '{"step": 40, "episode/score": 5.25, "ok": true, "sizes": [1]}',
            '{"step": 51, "train": {"loss": NaN, "gone": null}}',
            '{"step": 80, "episode/score": 12}',
        ),
        "episode/score",
        [(40, 5.25), (80, 12)],
        {"train/loss": [(51, NAN)]},
        ("ok", "sizes", "train/gone"),
    ),
    "trainer state": Specimen(
        "jsonl",
        "checkpoint-20/trainer_state.json",
        json.dumps({"global_step": 20, "max_steps": 40, "log_history": [{"reward": 0.5, "step": 10}]}, indent=1),
        "reward",
        [(10, 0.5)],
        absent=("max_steps",),
        progress=(20, 40, "steps"),
    ),
    "cleanrl": Specimen(
        "keyvalue",
        "nohup.out",
        lines(
            *("args.num_envs=8 seed=2", "box.py:84: UserWarning: low=3", "global_step=18, episodic_return=[19.]"),
            *("SPS: 1733", "global_step=32, episodic_return=14.0", "SPS: 1500", "once: 3"),
            "eval_episode=0, episodic_return=[500.]",
        ),
        "episodic_return",
        [(18, 19), (32, 14)],
        {"SPS": [(18, 1733), (32, 1500)], "eval/episodic_return": [(32, 500)]},
        ("once", "seed", "low"),
        {"num_envs": 8},
    ),
    "home-made": Specimen(
        "keyvalue",
        "slurm-7.out",
        lines(
            "2024-11-28 20:07:10,706 - INFO - Episode 1/200 | Steps: 90 | Avg Reward: -1.5 | "
            "loss=tensor(2.5, device='cuda:0')",
            "2024-11-28 20:07:20,706 - INFO - Episode 2/200 | Steps: 40 | Avg Reward: nan | loss=np.float32(1.5)",
            *("Evaluating...", "Avg Reward: 7.5", "torch: 2.2.2", "torch: 2.2.2"),
            "2024-11-28 20:07:30,706 - INFO - Episode 3/200 | Steps: 70 | Avg Reward: 1250.5 | win rate: 27.5%",
        ),
        "Avg Reward",
        [(1, -1.5), (2, NAN), (3, 1250.5)],
        {"loss": [(1, 2.5), (2, 1.5)], "Steps": [(1, 90), (2, 40), (3, 70)], "eval/Avg Reward": [(2, 7.5)]},
        ("torch",),
        progress=(3, 200, "episodes"),
    ),
    "ml-agents": Specimen(
        "keyvalue",
        "train.log",
        lines(
            *("[INFO] Hyperparameters for behavior name Walker: ", "\ttrainer_type:\tppo", "\tmax_steps:\t90000"),
            "[INFO] Walker. Step: 30000. Time Elapsed: 41.203 s. Mean Reward: 1.250. Std of Reward: 0.410. Training.",
            "[INFO] Rival. Step: 30000. Time Elapsed: 42.203 s. Mean Reward: -9.000. Std of Reward: 0.410. Training.",
            "[INFO] Walker. Step: 45000. Time Elapsed: 61.0 s. No episode was completed since last summary. Training.",
            "[INFO] Walker. Step: 60000. Time Elapsed: 81.203 s. Mean Reward: 2.500. Std of Reward: 0.300. Training.",
        ),
        "Mean Reward",
        [(30000, 1.25), (60000, 2.5)],
        {"Rival/Mean Reward": [(30000, -9)]},
        config={"trainer_type": "ppo"},
        progress=(60000, 90000, "steps"),
    ),
    "tianshou": Specimen(
        "keyvalue",
        "train.log",
        "".join(
            f"\rEpoch #{n}:  50%|##  | 5/10 [00:01<00:01, 4.11it/s, env_step={n}5, loss=9.0]"
            f"\rEpoch #{n}: 11it [00:02, 4.11it/s, env_step={n + 1}0, loss=0.{n}, n/ep=0]\n"
            f"Epoch #{n}: test_reward: 8{n}.200000 ± 9.141000, best_reward: 91.000000 ± 4.200000 in #2\n"
            for n in (1, 2)
        ),
        "test_reward",
        [(20, 81.2), (30, 82.2)],
        {"loss": [(20, 0.1), (30, 0.2)]},
    ),
    "optuna journal": Specimen(
        "optuna",
        "study.journal",
        journal([Tried(0, 60, "PRUNED", {"lr": 0.00123456789, "act": "tanh", "layers": 2}, [4.5], [1.5, NAN, 4.5])]),
        "trial/objective",
        [(3, 4.5)],
        {"trial/intermediate": [(1, 1.5), (2, NAN), (3, 4.5)]},
        config={"lr": 0.00123456789, "act": "tanh", "layers": 2},
        progress=(3, None, "trial steps"),
        end="stopped",
    ),
    "dreamer console": Specimen(
        "keyvalue",
        "slurm-8.out",
        "".join(f"----[Agent Step {n}_024]----\nepisode/score {n}.5 / train/loss/policy 7.7e-3\n\n" for n in (1, 2)),
        "episode/score",
        [(1024, 1.5), (2024, 2.5)],
        {"train/loss/policy": [(1024, 0.0077), (2024, 0.0077)]},
    ),
}
