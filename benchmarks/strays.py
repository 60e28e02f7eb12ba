"""W&B runs amid what a language-model project leaves around them, beside the same runs alone."""

from __future__ import annotations

import json
import os
import random
import shutil
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from benchmarks import processes
from benchmarks.bench import RLTUI, Bench
from benchmarks.loading import PATIENCE, medians
from benchmarks.table import Result, ratio
from benchmarks.workloads import ENDED

FACTOR = 2.5
RUNS = 100
PROSE = "so the sum of the first terms is x = {} and we return {{'answer': {}}} which gives a score of {} points"


def _answer(noise: random.Random, words: int) -> str:
    return " ".join(word.format(noise.randrange(1000)) for word in noise.choices(PROSE.split(), k=words))


def _strays() -> Iterator[tuple[str, str]]:
    """About 110 MB, none of it a log."""
    noise = random.Random(0)
    vocabulary = json.dumps({f"token{n:x}" if n % 500 else f"loss{n:x}": n for n in range(150_000)})
    yield "cache/blobs/0a1b2c3d", vocabulary
    yield "model/vocab.json", vocabulary
    answers = [_answer(noise, 1000) for _ in range(400)]
    for n in range(25):
        yield f"tables/answers_{n}.json", json.dumps({"columns": ["step", "answer"], "data": list(enumerate(answers))})
        yield f"rollouts/{n}.jsonl", "".join(json.dumps({"step": n, "output": text}) + "\n" for text in answers)
    yield "outputs/failed.log", "".join(f"ERROR: no chat template for {text!r}\n" for text in answers)
    config = "".join(f"part{n}:\n  rate: 0.{n}\n  name: n{n}\n" for n in range(300))
    for n in range(100):
        yield f"outputs/{n}/.hydra/config.yaml", config


def _show(bench: Bench, folder: Path) -> Sequence[float]:
    with bench.home() as (_, environment):
        cost = processes.run((RLTUI, "ls", "--json", folder), environment, PATIENCE)
    if (found := len(json.loads(cost.output))) != RUNS:
        raise RuntimeError(f"{found} runs were found in {folder.name}, not {RUNS}")
    return cost[:2]


def beside_runs(bench: Bench) -> Iterator[Result]:
    with bench.home() as (project, _):
        for run in sorted(bench.workload("many", "wandb").glob("[!.]*"))[:RUNS]:
            shutil.copytree(run, project / "wandb" / run.name)
        for name, text in _strays():
            (project / name).parent.mkdir(parents=True, exist_ok=True)
            (project / name).write_text(text)
            os.utime(project / name, (ENDED, ENDED))
        whole, alone = medians(bench, partial(_show, bench, project), partial(_show, bench, project / "wandb"))
    yield ratio(
        f"`ls`, {RUNS} W&B runs amid 110 MB of other files", whole[0], "rltui on the runs alone", alone[0], FACTOR
    )
