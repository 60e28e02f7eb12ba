import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.encoding import block_log, field, history_record, run_record, whole
from rltui.formats.text.arguments import settings_of, without_secrets
from rltui.host.script import script_budget
from rltui.model import Gpu
from rltui.model.secrets import masked_text
from tests.helpers import one_run


def settings(line):
    return {name: value for name, (_, value) in settings_of(without_secrets(shlex.split(line))).items()}


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("python t.py --lr 1e-3 --total-steps=40_000 --cuda", {"lr": 1e-3, "total_steps": 40000, "cuda": True}),
        ("python3.12 -u -W ignore -X dev -m pkg.train -n 5 --low -0.5", {"n": 5, "low": -0.5}),
        (
            "/env/bin/python t.py Pong --net 64 64 --env Hopper-v4 --a 1 --a 2",
            {"net": [64, 64], "env": "Hopper-v4", "a": 2},
        ),
        (
            "python t.py algo.lr=3e-4 +x=null ++y=[1,2] env=walker",
            {"algo.lr": 3e-4, "x": None, "y": [1, 2], "env": "walker"},
        ),
        (
            "python t.py --headless agent.seed=3 --name lr=1 b=true",
            {"headless": True, "agent.seed": 3, "name": "lr=1", "b": True},
        ),
        ("python -c 'x=1' --id 007", {"id": "007"}),
        ("./trainer --eos-token end --sort-key reward", {"eos_token": "end", "sort_key": "reward"}),
    ],
)
def test_arguments(line, expected):
    assert settings(line) == expected


@pytest.mark.parametrize(
    "words",
    [
        "--password SECRET",
        "--api-key=SECRET",
        "--hf-token -SECRET",
        "+logger.token=SECRET",
        "--key 0123456789abcdefSECRET",
        "--store postgres://me:SECRET@db/x",
        "--hook https://example.org/a?x=1&access_token=SECRET",
        """--extra '{"api_key": "SECRET"}'""",
        "--env WANDB_API_KEY=SECRET",
    ],
)
def test_secrets(words):
    command = without_secrets(shlex.split(f"python t.py {words} --lr 3"))
    assert "SECRET" not in " ".join(command) and command[-2:] == ("--lr", "3")


@given(st.lists(st.text("-=_. +[]{}'\"amck019e\n", max_size=12), max_size=8))
def test_any_words_give_named_settings(words):
    assert all(name and "-" not in name for name in settings_of(without_secrets(["python", *words])))


PARSER = "p = ArgumentParser()\np.add_argument('-s', '--steps', type=int, default=int(2e4))\nargs = p.parse_args()\n"


@pytest.mark.parametrize(
    ("script", "words", "total"),
    [
        ("PPO().learn(40_000)", "", 40000),
        ("N = 10**4\nM = 2 * N\nmodel.learn(total_timesteps=int(M), callback=c)", "", 20000),
        ("config = {'n': 500}\nwandb.init(config=config)\nmodel.learn(config['n'])", "", 500),
        ("def main(n=300):\n    model.learn(n)\nif __name__ == '__main__':\n    main()", "", 300),
        ("def train(n=300):\n    model.learn(n)\ntrain(n=7)", "", 7),
        (PARSER + "model.learn(args.steps)", "--seed 1", 20000),
        (PARSER + "def go(a):\n    model.learn(a.steps)\ngo(args)", "-s 9", 9),
        ("class A:\n    n: int = 50\nargs = tyro.cli(A)\nmodel.learn(args.n)", "", 50),
        ("for seed in range(3):\n    model.learn(100)", "", None),
        ("def train():\n    model.learn(100)\nwhile True:\n    train()", "", None),
        ("def trial(t):\n    model.learn(100)\nstudy.optimize(trial)", "", None),
        ("[m.learn(100) for m in models]", "", None),
        ("model.learn(100)\nmodel.learn(200)", "", None),
        ("n = 100\nif quick:\n    n = 5\nmodel.learn(n)", "", None),
        ("n = 100\nn *= 2\nmodel.learn(n)", "", None),
        ("from settings import N\nmodel.learn(N)", "", None),
        ("c = {'n': 5}\nc.update(other)\nmodel.learn(c['n'])", "", None),
        ("@click.command()\ndef main(n=5):\n    model.learn(n)\nmain()", "", None),
        (PARSER + "args.steps = 5\nmodel.learn(args.steps)", "", None),
        (PARSER + "p.set_defaults(**saved)\nmodel.learn(args.steps)", "", None),
        (PARSER + "model.learn(args.steps)", "--ste 5", None),
        (PARSER + "model.learn(load().steps)", "", None),
        ("model.learn(9**9**9**9)", "", None),
        ("a = b\nb = a\nmodel.learn(a)", "", None),
        ("model.learn(", "", None),
        ("model.learn(" + "(" * 5000, "", None),
    ],
)
def test_a_scripts_budget(script, words, total):
    budget = script_budget(script.encode(), "t.py", settings_of(["python", "t.py", *words.split()]))
    assert (budget and budget.total) == total


def statistics(**values):
    return field(7, *(field(3, field(1, name), field(16, str(value))) for name, value in values.items()))


def test_wandbs_record_of_the_process(tmp_path):
    arguments = (field(5, word) for word in ("--lr", "0.5", "--gamma", "0.9", "--api-key", "hunter2"))
    records = [
        run_record("a", 1.7e9, {"lr": 0.25}),
        field(26, *arguments, field(6, "/x/train.py"), field(12, "another-host")),
        field(26, whole(17, 8), field(24, field(1, "Card"))),
        history_record(1, {"reward": 1}),
        statistics(**{"cpu": 10, "proc.memory.rssMB": 100}),
        statistics(**{"cpu": 25, "proc.memory.rssMB": 200}),
        statistics(**{"gpu.0.gpu": 71, "gpu.0.memoryAllocatedBytes": "9e+09"}),
    ]
    run = one_run(tmp_path, {"run-20250101_000000-a/run-a.wandb": block_log(records)})
    assert run.config == {"lr": 0.25, "command/lr": 0.5, "command/gamma": 0.9, "command/api_key": "********"}
    assert (run.usage.cpu, run.usage.memory[-1], run.usage.source) == ((80, 200), 200 << 20, "W&B")
    assert run.usage.gpus == (Gpu(0, "Card", 71, 9 * 10**9, ("utilisation_percent", "memory_bytes")),)
    assert list(run.metrics) == ["reward"]


def test_older_wandb_keeps_the_arguments_in_its_metadata(tmp_path):
    files = {
        "run-a.wandb": block_log([history_record(1, {"reward": 1})]),
        "files/wandb-metadata.json": '{"program": "t.py", "args": ["--seed", "3"], "email": "a@example.org"}',
    }
    assert one_run(tmp_path / "run-20250101_000000-a", files).config == {"command/seed": 3}


@pytest.mark.parametrize(
    "text",
    [
        'wandb.login(key="{}")',
        'api_key = "{}"',
        "python train.py --token {} --lr 1",
        "Command ['sync', '--password', '{}'] failed",
        "401 for https://example.org/?token={}&page=2",
        "Authorization: Bearer {}",
    ],
)
def test_secrets_in_a_traceback(text):
    assert masked_text(text.format("0123456789abcdef0123")) == text.format("********")


@pytest.mark.parametrize("text", ["KeyError: 'reward'", "the password is wrong", "--max-tokens 5, eos_token=2, key=lr"])
def test_a_traceback_with_no_secret_stays_as_it_is(text):
    assert masked_text(text) == text
