"""How a console log says that its run ended."""

import pytest

import rltui
from tests.formats.specimens import TRACEBACK, sb3_table, tune_record
from tests.helpers import Watching, append, one_run, write

START = "Using cpu device\n" + sb3_table(1000, 1) + sb3_table(2000, 2)
OOM = TRACEBACK + "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2 GiB\n"
CHAINED = "\nDuring handling of the above exception, another exception occurred:\n\n"
CTRL_C = TRACEBACK + "KeyboardInterrupt\n"
JOB = "slurmstepd: error: *** JOB 7 ON n1 CANCELLED AT 2025-01-01T10:00:00"
STAMPED = "[2026-03-09T08:15:00.123] error: *** STEP 4812345.0 ON n1 CANCELLED AT 2026-03-09T08:15:00"
CHILD_FAILED = TRACEBACK + "torch.distributed.elastic.multiprocessing.errors.ChildFailedError: \n=====\nx.py FAILED\n"
TORCHRUN = "E0309 09:00:14.31 811 api.py:869] failed (exitcode: {}) local_rank: 1 (pid: 903) of binary: python\n"
RAY = (
    TRACEBACK + "ray.exceptions.RayTaskError(KeyError): \x1b[36mray::Runner.run()\x1b[39m (pid=3, ip=10.0.0.1)\n"
    '  File "a.py", line 1, in run\n    step()\n'
)
NCCL = "[rank1]:[E309 09:00:11 ProcessGroupNCCL.cpp:629] [Rank 1] Watchdog caught collective operation timeout: x\n"
SYSTEMD = "Mar 09 10:00:00 box systemd[1]: train.service: Main process exited, code="
ON = "".join(sb3_table(step, 3) for step in (3000, 4000, 5000))


def behind(margin, text):
    return "".join(margin.format(number % 10) + line for number, line in enumerate(text.splitlines(keepends=True)))


ENDINGS = {
    "scancel since 25.05": (f"{STAMPED} DUE to SIGNAL Terminated ***\n", "stopped", "job cancelled"),
    "time limit since 25.05": (f"{STAMPED} DUE TO TIME LIMIT ***\n", "crashed", "SLURM time limit"),
    "time limit before 15.08": (
        "slurmd[n1]: *** JOB 7 CANCELLED AT 2014-01-01T10:00:00 DUE TO TIME LIMIT on n1 ***\n",
        "crashed",
        "SLURM time limit",
    ),
    "another task failed": (f"{STAMPED} DUE TO TASK FAILURE ***\n", "crashed", "a SLURM task failed"),
    "a failed step": ("error: *** STEP 7.0 ON n1 FAILED (non-zero exit code) ***\n", "crashed", "a SLURM task failed"),
    "a failed task has the rest cancelled": (
        f"srun: error: n1: task 1: Exited with exit code 1\n{STAMPED} ***\n",
        "crashed",
        "a SLURM task failed",
    ),
    "requeued": (f"{JOB} DUE TO JOB REQUEUE ***\n", "stopped", "requeued"),
    "requeued, and back": (f"{JOB} DUE TO JOB REQUEUE ***\n" + ON, None, None),
    "cancelled in mid-traceback": (f"{TRACEBACK}{JOB} ***\n", "stopped", "job cancelled"),
    "srun names a signal": ("srun: error: n1: tasks 0-3: Bus error (core dumped)\n", "crashed", "bus error"),
    "killed in Chinese": ("t.sh: 第 6 行\uff1a 48113 已杀死               python x.py\n", "crashed", "killed"),
    "killed in German": ("/var/spool/slurm_script: Zeile 9:  4242 Getötet      python\n", "crashed", "killed"),
    "killed under bash -c": ("bash:  9231 Killed                  python x.py\n", "crashed", "killed"),
    "killed in French, at the prompt": ("Processus arrêté\n", "crashed", "killed"),
    "a signal in an unlisted language": (
        "t.sh: línia 6: 48113 Matat                   python x.py\n",
        "crashed",
        "ended by a signal (Matat)",
    ),
    "terminated": ("t.sh: line 6: 48113 Terminated              python\n", "stopped", "terminated (SIGTERM)"),
    "a shell's other complaints": ("t.sh: line 6: 100 x: command not found\nKilled 3 enemies\n", None, None),
    "killed, and one record later": ("Killed\n" + sb3_table(3000, 3), None, None),
    "PyCharm": ("Process finished with exit code 137\n", "crashed", "killed; PyCharm: exit code 137"),
    "PyCharm, all well": ("Process finished with exit code 0\n", "exited", "PyCharm: exit code 0"),
    "compose": ("rl-1 exited with code 1\ndb-1 exited with code 0\n", "crashed", "the container: exit code 1"),
    "a traceback under compose": (
        behind("rl-1  | ", OOM) + "rl-1 exited with code 1\n",
        "crashed",
        "CUDA out of memory",
    ),
    "systemd": (SYSTEMD + "killed, status=9/KILL\n", "crashed", "killed"),
    "a traceback in the journal": (
        behind("Mar 09 10:00:0{} box python[7]: ", OOM) + SYSTEMD + "exited, status=1/FAILURE\n",
        "crashed",
        "CUDA out of memory",
    ),
    "DeepSpeed": ("[ERROR] ['x.py'] exits with return code = -9\n", "crashed", "killed; DeepSpeed: exit code -9"),
    "torchrun alone": (TORCHRUN.format(-9) + CHILD_FAILED, "crashed", "killed; torchrun: exit code -9"),
    "torchrun after the cause": (OOM + ON + TORCHRUN.format(1) + CHILD_FAILED, "crashed", "CUDA out of memory"),
    "torchrun after NCCL": (NCCL + TORCHRUN.format(-6) + CHILD_FAILED, "crashed", "NCCL watchdog timeout"),
    "torchrun, and one record later": (OOM + TORCHRUN.format(1) + CHILD_FAILED + sb3_table(3000, 3), None, None),
    "the cause in torchrun's summary": (
        CHILD_FAILED + "  traceback : " + behind("  ", OOM).lstrip(),
        "crashed",
        "CUDA out of memory",
    ),
    "Ray's wrapper": (RAY + "KeyError: 'obs'\n", "crashed", "KeyError: 'obs'"),
    "Ray's wrapper, cut short": (RAY, "crashed", "KeyError"),
    "the wake before the cause": (TRACEBACK + "EOFError\n" + OOM, "crashed", "CUDA out of memory"),
    "resumed a little way back": (CTRL_C + sb3_table(1950, 3), None, None),
    "resumed by its own word": (CTRL_C + "Resuming from ckpt/2000.pt\n" + sb3_table(3000, 3), None, None),
    "a resume that has not trained yet": (CTRL_C + "Resuming from ckpt/2000.pt\n", "stopped", "Ctrl-C"),
    "an error of several lines": (TRACEBACK + "ValueError: bad\ntensor([[nan]])\n", "crashed", "ValueError: bad"),
    "out of GPU memory": (OOM, "crashed", "CUDA out of memory"),
    "glued to a bar": ("\r 5%|#  | 5/99 [00:01<00:09, 1it/s]" + OOM, "crashed", "CUDA out of memory"),
    "under torchrun": ("".join(f"[rank0]: {line}\n" for line in OOM.splitlines()), "crashed", "CUDA out of memory"),
    "the last of a chain": (
        TRACEBACK + "KeyError: 1\n" + CHAINED + TRACEBACK + "OSError: full\n",
        "crashed",
        "OSError: full",
    ),
    "the cause, not its wake": (OOM + TRACEBACK + "EOFError\n", "crashed", "CUDA out of memory"),
    "ctrl-c": (CTRL_C, "stopped", "Ctrl-C"),
    "ctrl-c and workers that fall over": (CTRL_C + TRACEBACK + "BrokenPipeError: x\n", "stopped", "Ctrl-C"),
    "time limit": (f"{JOB} DUE TO TIME LIMIT ***\n", "crashed", "SLURM time limit"),
    "scancel": (f"{JOB} ***\nsrun: error: n1: task 0: Exited with exit code 1\n", "stopped", "job cancelled"),
    "killed, and then told why": (
        "job.sh: line 3: 44 Killed  python\n=== Training Complete ===\nerror: Detected 1 oom_kill event in StepId=7\n",
        "crashed",
        "out of host memory (OOM killer)",
    ),
    "segmentation fault": ("Segmentation fault (core dumped)\n", "crashed", "segmentation fault"),
    "buffered output behind a failure": (OOM + sb3_table(3000, 3) * 8, "crashed", "CUDA out of memory"),
    "harmless": ("Exception ignored in: <function x>\n" + TRACEBACK + "TypeError: x\n", None, None),
    "another thread's": ("Exception in thread T:\n" + OOM + CHAINED + OOM, None, None),
    "half a traceback": (TRACEBACK, None, None),
    "a new launch from the start": (OOM + sb3_table(1000, 1), None, None),
    "a new launch that resumes": (OOM + "Using cpu device\n" + sb3_table(3000, 1), None, None),
    "far more than a buffer behind it": (OOM + "".join(sb3_table(3000 + n, 3) for n in range(200)), None, None),
    "a second launch that fails": (
        OOM + "nohup: ignoring input\n" + TRACEBACK + "OSError: x\n",
        "crashed",
        "OSError: x",
    ),
}


@pytest.mark.parametrize("case", ENDINGS)
def test_ending(case, tmp_path):
    text, outcome, reason = ENDINGS[case]
    end = rltui.load(write(tmp_path, {"train.log": START + text}))[-1].end
    assert (end and end.outcome, end and end.reason) == (outcome, reason)


def test_the_traceback_is_kept(tmp_path):
    assert one_run(tmp_path, {"train.log": START + OOM}).end.detail == OOM.rstrip()


def test_a_failure_outranks_a_later_done_line(tmp_path):
    log = "step=1 loss=2\nstep=2 loss=1\n"
    assert one_run(tmp_path / "a", {"x.out": log + "Training complete!\n"}).end.outcome == "finished"
    assert one_run(tmp_path / "b", {"x.out": log + "Killed\nTraining complete!\n"}).end.outcome == "crashed"


def test_the_traceback_may_be_in_the_err_file(tmp_path):
    runs = write(tmp_path, {"job-1.out": START, "job-1.err": OOM, "job-2.out": START, "job-2.err": ""})
    first, second = Watching(runs).settled()
    assert (first.name, first.end.reason, second.name, second.end) == (
        "job-1.out",
        "CUDA out of memory",
        "job-2.out",
        None,
    )


def test_growth_seen_later_outranks_a_failure(tmp_path):
    watching = Watching(write(tmp_path, {"train.log": START + OOM}))
    append(tmp_path / "train.log", sb3_table(3000, 3))
    assert watching.after(2)[0].end.outcome == "crashed"
    append(tmp_path / "train.log", sb3_table(4000, 4))
    assert watching.after(30)[0].end is None


@pytest.mark.parametrize(("records", "outcome"), [((1,), "crashed"), ((1, 3), None)])
def test_a_tune_trial_that_was_retried_lives(records, outcome, tmp_path):
    error = "Failure # 1 (occurred at 2023-11-14_22-13-30)\n\x1b[36mray::PPO.train()\x1b[39m\n" + OOM
    run = one_run(tmp_path, {"result.json": "".join(tune_record(n, n) for n in records), "error.txt": error})
    assert (run.end and run.end.outcome) == outcome


def test_the_tail_keeps_the_last_of_a_bars_redraws(tmp_path):
    bars = "".join(f"\r{n}%|#| {n}/100 [00:01<00:09, 1it/s]" for n in range(50))
    assert one_run(tmp_path, {"train.log": f"{START}{bars}\nbye\n"}).log[-3:] == (
        "-" * 41,
        "49%|#| 49/100 [00:01<00:09, 1it/s]",
        "bye",
    )


@pytest.mark.parametrize(("minute", "outcome"), [(4, "crashed"), (40, None)])
def test_a_record_dated_long_after_a_failure_is_a_new_launch(minute, outcome, tmp_path):
    def record(minute):
        return f"2026-03-09 08:{minute:02}:00 step={minute}00 reward={minute}\n"

    end = one_run(tmp_path, {"x.out": "".join(map(record, (1, 2, 3))) + OOM + record(minute)}).end
    assert (end and end.outcome) == outcome
