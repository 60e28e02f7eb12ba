"""How a console log says that its run ended."""

import pytest

from tests.formats.specimens import TRACEBACK, sb3_table, tune_record
from tests.helpers import Watching, append, one_run, write

START = "Using cpu device\n" + sb3_table(1000, 1) + sb3_table(2000, 2)
OOM = TRACEBACK + "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2 GiB\n"
CHAINED = "\nDuring handling of the above exception, another exception occurred:\n\n"
CTRL_C = TRACEBACK + "KeyboardInterrupt\n"
JOB = "slurmstepd: error: *** JOB 7 ON n1 CANCELLED AT 2025-01-01T10:00:00"

ENDINGS = {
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
    end = one_run(tmp_path, {"train.log": START + text}).end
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
