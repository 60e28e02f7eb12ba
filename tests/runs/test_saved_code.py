"""The code of a run whose process was never seen, from what was saved with it."""

import json
import subprocess
from contextlib import closing

import pytest

import rltui
from benchmarks.encoding import block_log, field, history_record, run_record
from rltui.model import limits
from rltui.project import read_once
from rltui.runs.snapshot import Options
from tests.formats import stores
from tests.helpers import LONG_AGO, Watching, age, one_run, shown, write
from tests.runs.test_saved_models import Counting, events

COMMIT, OTHER = "ab12" * 10, "cd34" * 10
TOKEN = "hf_" + "aB3dE6gH9j" * 4
SCRIPT = "def reward(x):\n    return x\n"
PATCH = """\
diff --git a/env.py b/env.py
--- a/env.py
+++ b/env.py
@@ -1,2 +1,2 @@
 def reward(x):
-    return x
+    return -x
"""
RECORDS = [(step, {"reward": step / 2}) for step in range(1, 6)]


def wandb(files, commit=COMMIT, time="120000", first=0):
    rows = (history_record(step + first, values) for step, values in RECORDS)
    log = block_log([run_record("ab12", LONG_AGO, {}), field(26, field(9, field(2, commit))), *rows])
    folder = f"wandb/run-20240101_{time}-ab12"
    return {f"{folder}/run-ab12.wandb": log, **{f"{folder}/files/{name}": text for name, text in files.items()}}


def test_wandb_gives_commit_script_patch_and_packages(tmp_path, capsys):
    files = {"code/src/train.py": SCRIPT, "diff.patch": PATCH, "requirements.txt": "# pinned\r\ntorch==2.1.0+cpu\r\n"}
    code = one_run(tmp_path, wandb(files)).code
    assert (code.source, code.commit, code.edited, code.patch.read()) == ("wandb", COMMIT, True, PATCH)
    assert {name: file.read() for name, file in code.files.items()} == {"src/train.py": SCRIPT}
    assert dict(code.packages) == {"torch": "2.1.0+cpu"}
    age(tmp_path)
    fresh, cached = (shown(capsys, "ls", "--json", tmp_path)[0]["code"] for _ in range(2))
    assert fresh == cached
    assert fresh["commit"] == COMMIT


def test_an_older_wandb_has_its_commit_in_the_metadata(tmp_path):
    code = one_run(tmp_path, wandb({"wandb-metadata.json": json.dumps({"git": {"commit": COMMIT}})}, "")).code
    assert (code.commit, code.edited) == (COMMIT, None)


def test_what_is_no_hash_is_no_commit(tmp_path):
    assert one_run(tmp_path, wandb({}, "main; ls")).code is None


def test_a_resume_does_not_get_the_earlier_launchs_patch(tmp_path):
    code = one_run(tmp_path, {**wandb({"diff.patch": PATCH}), **wandb({}, OTHER, "130000", 5)}).code
    assert (code.commit, code.patch) == (OTHER, None)


def test_a_huge_patch_is_left_out_and_packages_wait_to_be_asked_for(tmp_path):
    write(tmp_path, wandb({"diff.patch": PATCH, "requirements.txt": "torch==2.1.0\n"}))
    with next(tmp_path.rglob("diff.patch")).open("ab") as file:
        file.truncate(1000 * limits.MIB)
    (run,) = read_once([str(tmp_path)], Options(), store=(store := Counting())).runs
    assert (run.code.edited, run.code.patch, run.warnings) == (True, None, ())
    assert run.code.left_out == ("diff.patch: larger than the limit of 2 MiB",)
    assert sum(store.bytes.values()) < 3 * limits.SAVED_TEXT
    assert not any(path.endswith("requirements.txt") for path in store.bytes)


def test_a_saved_notebook_is_no_further_run(tmp_path):
    output = "".join(f"step={step} reward={step}.5\n" for step in range(30))
    assert one_run(tmp_path, wandb({"code/a.ipynb": stores.notebook([output])})).formats == ("wandb",)


def test_secrets_are_masked_and_the_patch_still_applies(tmp_path):
    added = ['password = "hunter2hunter2"', "key, sub = split(key)", f'""" {TOKEN}', f"then {TOKEN}"]
    hunk = f"@@ -0,0 +1,{len(added)} @@\n" + "".join(f"+{line}\n" for line in added)
    patch = "".join(
        f"diff --git a/{name} b/{name}\nnew file mode 100644\n--- /dev/null\n+++ b/{name}\n{hunk}"
        for name in ("a.py", ".env", "b.py")
    )
    code = one_run(tmp_path, wandb({"diff.patch": patch, "code/train.py": f'login("{TOKEN}")\n'})).code
    texts = code.patch.read() + code.files["train.py"].read()
    assert TOKEN not in texts
    assert "hunter2" not in texts
    subprocess.run(["git", "apply"], input=code.patch.read(), text=True, cwd=tmp_path, check=True)
    assert "key, sub = split(key)" in (tmp_path / "b.py").read_text()
    assert not (tmp_path / ".env").exists()


def sacred(*sources):
    experiment = {
        "dependencies": ["numpy==1.17.0"],
        "mainfile": "main.py",
        "repositories": [{"commit": COMMIT, "dirty": False, "url": "x"}] * 2,
        "sources": sources,
    }
    return stores.sacred(RECORDS, {}, experiment=experiment)


def test_sacred_gives_the_sources_that_its_runs_share(tmp_path):
    env, main = (f"_sources/{name}_{'0f' * 16}.py" for name in ("env", "main"))
    sources = ["env.py", env], ["main.py", main], ["secrets.py", main], ["far.py", "../../far.py"]
    watching = Watching(write(tmp_path, sacred(*sources)))
    write(tmp_path, {env: SCRIPT, main: "import env\n"})
    code = watching.settled()[0].code
    assert (code.commit, code.edited, dict(code.packages)) == (COMMIT, False, {"numpy": "1.17.0"})
    assert [(name, file.read()) for name, file in code.files.items()] == [
        ("main.py", "import env\n"),
        ("env.py", SCRIPT),
    ]
    assert all(file.fingerprint for file in code.files.values())
    assert rltui.load(tmp_path / "1")[0].code.files == code.files


@pytest.mark.parametrize("model", ["artifacts/model", "../models/m-1/artifacts"])
def test_mlflows_folder_gives_commit_and_requirements(tmp_path, model):
    files = {
        "tags/mlflow.source.git.commit": COMMIT,
        "outputs/m-1/meta.yaml": "",
        f"{model}/requirements.txt": "mlflow==2.9.2",
    }
    files = {f"mlruns/1/{stores.RUN}/{name}": text for name, text in files.items()}
    run = one_run(tmp_path, {**stores.mlruns(RECORDS, {}), **files})
    assert (run.code.commit, run.code.edited, dict(run.code.packages)) == (COMMIT, None, {"mlflow": "2.9.2"})
    assert not run.tags


def test_each_run_of_a_database_has_its_own_commit(tmp_path):
    with closing(stores.mlflow_db(tmp_path / "mlflow.db")) as db:
        for name, commit in (("a", COMMIT), ("b", OTHER)):
            stores.mlflow_run(db, name, name)
            stores.mlflow_log(db, name, 1, {"reward": 1})
            db.execute(
                "INSERT INTO tags (run_uuid, key, value) VALUES (?, 'mlflow.source.git.commit', ?)", (name, commit)
            )
    assert [run.code.commit for run in rltui.load(tmp_path)] == [COMMIT, OTHER]


def test_trackio_gives_hashes_but_no_text(tmp_path):
    told = {"path": "train.py", "sha256": "sha256:aa", "files": {"env.py": "sha256:bb"}, "git_commit": COMMIT}
    config = {"_Code": {**told, "git_dirty": False}, "_Environment": {"packages": {"torch": "2.1"}}}
    stores.as_trackio(RECORDS, config, tmp_path)
    code = one_run(tmp_path, {}).code
    assert (code.commit, code.edited, dict(code.packages)) == (COMMIT, None, {"torch": "2.1"})
    assert [(name, file.digest) for name, file in code.files.items()] == [("train.py", "aa"), ("env.py", "bb")]
    with pytest.raises(OSError, match="no copy"):
        code.files["env.py"].read()


@pytest.mark.parametrize("commit", [COMMIT, None])
@pytest.mark.parametrize("patch", [PATCH, ""])
def test_rsl_rl_gives_the_projects_diff_before_its_own(tmp_path, commit, patch):
    def diff(commit, patch):
        head = f"--- git commit ---\n{commit}\n\n\n" if commit else ""
        return f"{head}--- git status ---\nOn branch main \n\n\n--- git diff ---\n{patch.rstrip()}"

    files = {"a/git/lab.diff": diff(commit, patch), "a/git/rsl_rl.diff": diff(OTHER, PATCH.replace("env", "ppo"))}
    code = one_run(tmp_path, {**events("a"), **files}).code
    assert (code.commit, code.edited, code.patch and code.patch.read()) == (commit, bool(patch), patch or None)
