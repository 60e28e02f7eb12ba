"""Input past a limit is refused with a warning that names the limit, in bounded memory, and the rest still shows."""

import gzip
import io
import json
import resource
import subprocess
import sys
import zipfile

import pytest

from tests.formats.specimens import sb3_table
from tests.helpers import write

MIB = 1 << 20
GOOD = "step,reward\n1,1\n2,2\n"
RECORDS = '{"step": 1, "loss": 1}\n{"step": 2, "loss": 1}\n'


def npz_bomb():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("timesteps.npy", bytes(40 * MIB))
    return file.getvalue()


def doubling(first, step):
    return f"a0: &a0 {first}\n" + "".join(f"a{n + 1}: &a{n + 1} {step.replace('@', f'*a{n}')}\n" for n in range(40))


CASES = {
    "a console line": (lambda: {"train.log": sb3_table(1, 1) + "x" * 2 * MIB + "\n"}, "limit of 1 MiB"),
    "a data line": (lambda: {"metrics.jsonl": RECORDS + "{" + "x" * 33 * MIB + "\n"}, "limit of 32 MiB"),
    "a document": (lambda: {"config.json": '{"a": "' + "x" * 33 * MIB + '"}'}, "limit of 32 MiB"),
    "nested records": (lambda: {"metrics.jsonl": RECORDS + '{"a":' * 99 + "1" + "}" * 99 + "\n"}, "limit of 64 levels"),
    "nested JSON": (lambda: {"config.json": "[" * 200_000}, "limit of 64 levels"),
    "nested YAML": (lambda: {"config.yaml": "a: " + "[" * 200_000}, "limit of 64 levels"),
    "YAML aliases": (lambda: {"config.yaml": doubling("[1]", "[@, @]")}, "limit of 100,000 config values"),
    "aliases of long text": (lambda: {"config.yaml": doubling("x" * 500_000, "[@, @]")}, "limit of 100,000 config"),
    "metrics": (
        lambda: {"metrics.jsonl": RECORDS + json.dumps({"step": 3} | {f"m{n}": n for n in range(11_000)}) + "\n"},
        "limit of 10,000 metrics",
    ),
    "gzip": (
        lambda: {"train.log.gz": gzip.compress(sb3_table(1, 1).encode() + b"\n" * 99 * MIB)},
        "limit of 200 times",
    ),
    "npz": (lambda: {"evaluations.npz": npz_bomb()}, "limit of 32 MiB"),
}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a limit on address space")
@pytest.mark.parametrize("case", CASES)
def test_limit(case, tmp_path):
    files, message = CASES[case]
    write(tmp_path / "bad", files() | {"log.csv": GOOD})
    write(tmp_path / "good", {"log.csv": GOOD})
    done = subprocess.run(
        [sys.executable, "-m", "rltui", "show", "--json", tmp_path],
        capture_output=True,
        check=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2_000_000 << 10,) * 2),
    )
    bad, good = json.loads(done.stdout)
    assert any(message in warning for warning in bad["warnings"]), bad["warnings"]
    assert (bad["metrics"][bad["primary"]]["count"] > 0, good["metrics"]["reward"]["count"], good["warnings"]) == (
        True,
        2,
        [],
    )
