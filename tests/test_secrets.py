"""Credentials are masked wherever text enters, and ordinary values are not. All of them here are made up."""

import json
import random
import string

import pytest
from hypothesis import given
from hypothesis import strategies as st

import rltui
from rltui import userdata
from rltui.cli.main import main
from rltui.formats.text.arguments import without_secrets
from rltui.model import Recording, recording, secrets
from rltui.model.config import flatten
from rltui.model.secrets import MASK, masked_text
from rltui.userdata.record_store import RecordStore
from tests.helpers import age, write

HEX = "0123456789abcdef" * 2 + "01234567"
WORD = "hunter2" * 2
RANDOM = "Zq7Xb2" * 6
LOG = "".join(f"step={step} reward={step}\n" for step in range(1, 30))


@pytest.mark.parametrize(
    ("config", "secret"),
    [
        ({"password": 48151623}, "48151623"),
        ({"dbPassword": "plain"}, "plain"),
        ({"db_pass": "plain"}, "plain"),
        ({"api_keys": ["plain"]}, "plain"),
        ({"secrets": {"openai": {"team": "plain"}}}, "plain"),
        ({"secrets.openai": "plain"}, "plain"),
        ({"wandb": {"key": HEX}}, HEX),
        ({"ANY_SERVICE_TOKEN": WORD}, WORD),
        ({"headers": {"Authorization": "Basic plain"}}, "plain"),
        ({"args": ["--api-key", "plain"]}, "plain"),
        ({"env": [f"SOME_KEY={HEX}"]}, HEX),
        ({"anything": RANDOM}, RANDOM),
    ],
)
def test_a_setting_is_masked(config, secret):
    assert secret not in json.dumps(flatten(config))


def test_ordinary_settings_stay():
    config = {
        "max_tokens": 4096,
        "eos_token": "<|reserved_special_token_0|>",
        "pad_token_id": 151643,
        "token": "</s>",
        "reward_key": "val-core/gsm8k/acc/mean@1",
        "use_auth_token": True,
        "num_secrets": 3,
        "api_key": None,
        "hf_token": "${oc.env:HF_TOKEN}",
        "git_commit": HEX,
        "parents": [HEX],
        "run_id": RANDOM,
    }
    assert flatten(config) == config


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("redis://:{}@localhost:6379/0", "plain"),
        ("postgresql://me:{}@db/x", "a/b@c"),
        ("git clone https://{}@example.org/x", HEX),
        ("https://example.org/a?x=1&sig={}&y=2", HEX),
        ("https://hooks.example.org/services/T0/B0/{}", WORD),
        ("https://example.org/api/webhooks/123/{}", WORD),
        ("https://example.org/bot123:{}/send", RANDOM),
        ("Authorization: Basic {}", "plain"),
        ("{{'X-Api-Key': '{}', 'a': 1}}", "two words"),
        ('{{\\"password\\": \\"{}\\"}}', "plain"),
        ("api_keys=[{}]", "'a', 'b'"),
        ("  api_key ........ {}", "plain"),
        ("Invalid API key {} given", HEX),
        ("+ wandb login {}", HEX),
        ("got {}.", "hf_" + "a" * 34),
        ("got {}.", ".".join(["eyJ" + "a" * 20] * 3)),
        ("password={} next", "a" * 5000),
    ],
    ids=lambda value: value[:30],
)
def test_a_text_loses_its_secret_and_nothing_else(text, secret):
    assert masked_text(text.format(secret)) == text.format(MASK)


@pytest.mark.parametrize(
    "text",
    [
        f"commit {HEX}",
        f"mlruns/1/{HEX[:32]}/artifacts",
        "job 123e4567-e89b-12d3-a456-426614174000",
        "Qwen2VLForConditionalGeneration from deepseek-ai/DeepSeek-R1-Distill-Qwen-1.5B",
        "/data/PPO_HalfCheetah-v4_a1b2c_00000_0_lr=0.0003_2025-01-01_10-00-00/checkpoint_000010",
        "FetchPickAndPlaceDenseV2SACHERSeed1 MiniGridDoorKey16x16PPOLSTM",
        "#new-token: 8192, #token: 87677, token usage: 0.31, pass@1: 0.5, time per token: 12ms",
        "http://localhost:8265/jobs/me@team hf://datasets/a/b@main",
        "Missing key(s) in state_dict: key model.layers.0.input_layernorm.weight",
    ],
)
def test_ordinary_text_stays(text):
    assert masked_text(text) == text


def test_nearly_every_random_token_is_known_by_its_shape():
    draw = random.Random(0)
    tokens = ["".join(draw.choices(string.ascii_letters + string.digits, k=40)) for _ in range(1000)]
    assert sum(masked_text(token) == MASK for token in tokens) >= 980


def test_a_bare_key_in_a_command_is_masked_and_a_named_commit_is_not():
    command = ("python", "t.py", HEX, "--revision", HEX, f"base={HEX}")
    assert without_secrets(command) == ("python", "t.py", MASK, *command[3:])


@given(st.lists(st.sampled_from(["key", "password", "://", "@", ":", "=", " ", "'", "[", "--", "/", WORD, RANDOM])))
def test_a_random_token_between_spaces_never_survives(pieces):
    token = "Yk3Wc9" * 5
    assert token not in masked_text(f"{''.join(pieces)} {token} {''.join(pieces)}")


@pytest.mark.parametrize("piece", ["key=", "key='", "password=[", "token ", "--key "])
def test_the_text_that_is_looked_at_grows_as_the_input_does(piece, monkeypatch):
    sizes, run_of = [], secrets._run_of
    monkeypatch.setattr(secrets, "_run_of", lambda *args: sizes.append(len(found := run_of(*args))) or found)
    masked_text(piece * 2000)
    assert 0 < sum(sizes) < 300 * 2000


def test_only_the_tail_that_is_kept_is_masked(tmp_path, monkeypatch):
    lines = []
    monkeypatch.setattr(recording, "masked_text", lambda line: lines.append(line) or line)
    write(tmp_path, {"train.log": "".join(f"step={step} reward={step}\n" for step in range(100_000))})
    assert len(rltui.load(tmp_path)[0].log) == len(lines) - 1 == recording.LOG_LINES  # the first record is kept too


def test_titles_tags_and_warnings_are_masked():
    out = Recording()
    out.title, out.tags = f"try {RANDOM}", ("api_key=plain",)
    out.warn(f"line 3: {RANDOM} is no number")
    assert (out.title, out.tags, out.warnings) == (
        f"try {MASK}",
        (f"api_key={MASK}",),
        [f"line 3: {MASK} is no number"],
    )


def test_a_crash_is_shown_and_cached_without_its_secret(tmp_path, own_home, capsys):
    crash = f'Traceback (most recent call last):\n  File "t.py", line 1\nOSError: 401 at https://me:{WORD}@hub.test\n'
    age(write(tmp_path, {"train.log": f"+ export HF_TOKEN={WORD}\n{LOG}{crash}"}))
    for words in (["show", "--json"], ["show"], ["wait"]):
        main([*words, str(tmp_path)])
        printed = "".join(capsys.readouterr())
        assert f"me:{MASK}@" in printed and WORD not in printed
    assert rltui.load(tmp_path)[0].log[0] == f"+ export HF_TOKEN={MASK}"
    assert not any(WORD.encode() in path.read_bytes() for path in own_home.rglob("*") if path.is_file())


def test_a_record_that_was_stored_with_a_secret_is_masked_when_it_is_read(tmp_path):
    (run,) = rltui.load(write(tmp_path, {"train.log": LOG}))
    userdata.remember(run, note="used BARE", seen={"command": ["python", "t.py", "KEY"]})
    for path in RecordStore().path.glob("*/*.json"):
        path.write_text(path.read_text().replace("BARE", RANDOM).replace("KEY", HEX))
    values = rltui.load(tmp_path)[0].record.values
    assert (values["note"], values["seen"]) == (f"used {MASK}", {"command": ["python", "t.py", MASK]})
