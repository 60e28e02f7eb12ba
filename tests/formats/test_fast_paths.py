"""Reading many like lines at once gives what reading them one at a time does."""

import json
import random
import time

import numpy as np
import pytest

from rltui.formats import csv, jsonl
from rltui.formats.base import Probe
from rltui.formats.consoles import keyvalue, sb3
from rltui.formats.grammars import pairs
from rltui.formats.text.bars import Redraws, unbarred
from rltui.model import Overrides, Recording
from tests.helpers import one_run

LINES = 400
START = 1_750_000_000


def said(claim, pieces):
    out = Recording()
    reader = claim.reader(out, *claim.args)
    for piece in pieces:
        reader.feed(piece.encode())
    out = reader.provisional() or out
    out.flush()
    columns = [
        (name, json.dumps(np.array([(one := column.series()).step, one.time, one.value]).tolist()))
        for part in (out, *out.parts.values())
        for name, column in (*part.columns.items(), *part.tracks.items())
    ]
    return sorted(columns), out.warnings, out.config, out.budget, out.end, list(out.log)


def assert_same(claim, lines):
    whole = said(claim, ["".join(lines)])
    assert whole[0]
    assert whole == said(claim, lines)


def fields(noise, n):
    value = noise.gauss(0, 30)
    odd = noise.choice(["nan", "inf", "1e-07", "5.", "1.e-05", "1,234.5", "1.2.3", "None", "7", "-0.0", "1,5", "3k"])
    return {
        "n": n,
        "half": n // 2,
        "big": 97 * n,
        "v": value,
        "large": 100 * value,
        "w": odd if noise.random() < 0.01 else f"{value:.3g}",
        "k": noise.randint(1, 2),
        "date": time.strftime("%Y-%m-%d %H:%M:%S", time.gmtime(START + 37 * n)),
        "ms": f"{noise.randrange(1000):03}",
        "clock": time.strftime("%H:%M:%S", time.gmtime(START + 370 * n)),
        "took": f"{noise.randint(0, 999)}ms" if noise.random() < 0.99 else "1.5s",
    }


CONSOLES = [
    ["step={n} reward={v} loss={w}"],
    ["{date},{ms} INFO Episode {n}/900 | reward: {v:9.2f} | took={took}"],
    ["[{clock}] global_step={half}, episodic_return=[{w}]", "SPS: {n}", "waiting for worker {k}"],
    ["iter {n}: loss {v:.4f} +/- {w}", "Eval: reward={v}", "q{k}_loss={w}"],
    ["step={n} elapsed={n}.5 loss={w}", "actor: value={v}", "critic: value={w}"],
    ["[INFO] Walker. Step: {n}. Time Elapsed: {n}.25 s. Mean Reward: {v:.3f}. Training."],
    ["{{'step': {n}, 'time': '{date}', 'actor': {{'loss': {w}}}}}"],
    ["| Step: {big:,} | Return: {large:,.1f} | loss: {w} |"],
    ["[ppo] {n:4}/900 | loss={w}"],
    ["{k}: step={n} loss={w}", "{k}: reward={v}"],
    ["Epoch {half}/500 [{k}/2] loss: {w}"],
    ["\r {k}%|#   | {half}/900 [00:01<00:09, 9.1it/s, loss={w}, reward={v:.3g}]"],
    ["\rEpoch {half}: {k}%|#   | {k}/2 [00:01<00:09, 9.1it/s, loss={w}]", "test_reward: {v}"],
]
ASIDES = [
    "",
    "Evaluating...",
    "Namespace(SPS=300)",
    "results:",
    "  loss: 9",
    "step=5/70 reward=1",
    "Training complete",
    'Traceback (most recent call last):\n  File "a.py", line 1\nValueError: no',
]


@pytest.mark.parametrize("templates", CONSOLES, ids=lambda templates: templates[0][:30])
@pytest.mark.parametrize("seed", range(3))
def test_consoles(templates, seed):
    noise, lines = random.Random(seed), []
    for n in range(LINES):
        lines += [line.format(**fields(noise, n)) + "\n" for line in templates if noise.random() < 0.95]
        lines += [noise.choice(ASIDES) + "\n"] if noise.random() < 0.004 * seed else []
    assert_same(keyvalue.FORMAT.last_resort("".join(lines[:60]).replace("\r", "\n"), Overrides()), lines)


def test_most_of_a_plain_console_goes_the_quick_way(monkeypatch):
    lines = [line.format(**fields(random.Random(0), n)) + "\n" for n in range(LINES) for line in CONSOLES[2]]
    claim, plain = keyvalue.FORMAT.last_resort("".join(lines), Overrides()), []
    read = keyvalue.Console.line
    monkeypatch.setattr(keyvalue.Console, "line", lambda self, line: (plain.append(line), read(self, line)))
    said(claim, ["".join(lines)])
    assert len(plain) < len(lines) / 10


@pytest.mark.parametrize("templates", CONSOLES, ids=lambda templates: templates[0][:30])
def test_the_length_of_decimals_changes_no_plan(templates):
    for n in range(30):
        for line in templates:
            line = line.format(**fields(random.Random(n), n))
            assert pairs.plan_of(line) == pairs._plan(line.translate(pairs._ZEROS))


@pytest.mark.parametrize("label", ["", "train: ", "Epoch 3: ", "run 2 "])
def test_the_commonest_bar_is_taken_apart_like_any(label):
    line = f"{label} 31%|###  | 31/100 [1:04:52<09:30, 12.02s/it, loss=-0.5, a/b=3]"
    redraws = Redraws()
    assert (redraws.lines(line + "\n"), redraws.waiting) == ("", unbarred(line)[0])


def probe_of(name, lines):
    return Probe(("runs", name), lambda: "".join(lines[:60]).encode())


RECORDS = [
    '{{"step": {n}, "time": {n}.5, "reward": {v}, "train": {{"loss": {v}, "ok": true}}, "list": [{k}]}}',
    '{{"step": "{n}", "timestamp": "{date}.{ms}", "env": "Hop-v{k}", "seed": 1, "reward": "{w}"}}',
    '{{"episode": {half}, "split": "train", "loss": {v}}}',
    '{{"step": {half}, "seed": {k}, "split": "eval", "tag": "loss{k}", "value": {v}, "epoch": 1}}',
]
ODD_RECORDS = [
    '{"step": 7, "time": 1, "reward": NaN, "train": {"loss": 1, "ok": true}, "list": []}',
    '{"step": 7, "time": 1, "reward": null, "train": {"loss": 1, "ok": true}, "list": []}',
    '{"step": 7, "time": 1, "reward": 1, "train": {"loss": 1, "loss": 2, "ok": 3}, "list": []}',
    '{"step": "7", "timestamp": "soon", "env": "7", "seed": 2, "reward": "1"}',
    '{"episode": 3, "split": "eval", "loss": 1}',
    '{"step": 7, "ti',
]


@pytest.mark.parametrize("template", RECORDS)
@pytest.mark.parametrize("odd", [None, *ODD_RECORDS])
def test_json_lines(template, odd):
    noise = random.Random(0)
    lines = [template.format(**fields(noise, n)) + "\n" for n in range(LINES)]
    lines[200:200] = [odd + "\n"] if odd else []
    assert_same(jsonl.FORMAT.claim(probe_of("log.jsonl", lines)), lines)


@pytest.mark.parametrize("date", ["{date}", "{date}.{ms}", "{date}+02:00", "{clock}"])
@pytest.mark.parametrize("odd", [None, "2025-06-15 15:61:00,Hop", "2025-02-30 15:00:00,Hop", ",7", "soon,NA"])
def test_dates_and_text_in_a_table(date, odd):
    noise = random.Random(0)
    lines = [f"{{n}},{date},Hop-v{{k}},{{v}}\n".format(**fields(noise, n)) for n in range(LINES)]
    lines = ["step,timestamp,note,reward\n", *lines[:200], *([f"200,{odd},1\n"] if odd else []), *lines[200:]]
    assert_same(csv.FORMAT.claim(probe_of("log.csv", lines)), lines)


def test_tables_between_bars():
    lines = []
    for n in range(30):
        lines += ["-" * 30 + "\n", f"| total_timesteps | {n} |\n", f"| ep_rew_mean | {n} |\n", "-" * 30 + "\n"]
        lines += [f"\r {k}%|#  | {k}/900 [00:01<00:09, 9.1it/s]" for k in range(n % 5)]
    assert_same(sb3.FORMAT.console(probe_of("train.log", lines)), lines)


def test_the_lists_of_a_long_line_are_passed_over(tmp_path):
    record = {"step": 3, 'a["]\\': 7, "é": "[", "steps_done": [{"x": ['"]', [1.5]]}] * 30_000, "b": {"loss": 2}}
    text = '{"step": 1, "b": {"loss": 1}}\n' * 2 + json.dumps(record, ensure_ascii=False) + "\n"
    run = one_run(tmp_path, {"log.jsonl": text + json.dumps(record)[:400_000] + "\n"})
    assert {name: series.value.tolist() for name, series in run.metrics.items()} == {"b/loss": [1, 1, 2], 'a["]\\': [7]}
    assert run.warnings == ("log.jsonl line 4: not a whole JSON object; line skipped",)


def test_a_row_of_very_many_cells_or_keys_costs_that_row(tmp_path):
    keys = json.dumps({"step": 3} | {f"k{n}": 1 for n in range(100_001)})
    run = one_run(tmp_path / "a", {"log.jsonl": f'{{"step": 1, "loss": 1}}\n{{"step": 2, "loss": 1}}\n{keys}\n'})
    assert (set(run.metrics), "limit of 100,000 keys" in run.warnings[0]) == ({"loss"}, True)
    run = one_run(tmp_path / "b", {"log.csv": "step,loss\n1,1\n2,1\n" + '"1,5",' * 100_001 + "1\n4,1\n"})
    assert (len(run.metrics["loss"]), "100002 cells" in run.warnings[0]) == (3, True)
