"""What a program can depend on, as plain data. `surface.json` is this, taken from the release."""

import contextlib
import io
import json
import re

COMMANDS = ("", "ls", "show", "export", "plot", "diff", "compare", "wait")
JSON_CALLS = ("ls --json", "show --json", "show --explain --json", "diff --json", "compare --json")


def printed(*words):
    from rltui.cli.main import main

    with contextlib.redirect_stdout(io.StringIO()) as out:
        main([word for word in words if word])
    return out.getvalue()


def flags():
    return {
        command: sorted(set(re.findall(r"(?<![\w-])--?[a-z][\w-]*", printed(command, "--help").partition("\n\n")[0])))
        for command in COMMANDS
    }


def json_keys(folder):
    """The path of each key that the commands print for these runs, with its type."""

    def paths(value, path):
        if isinstance(value, dict):
            for key, inner in value.items():
                yield from paths(inner, f"{path}.{key}")
        elif isinstance(value, list) and value:
            for inner in value:
                yield from paths(inner, f"{path}[]")
        elif value is not None:
            yield f"{path}: {'number' if type(value) in (int, float) else type(value).__name__}"

    return {call: sorted(set(paths(json.loads(printed(*call.split(), str(folder))), ""))) for call in JSON_CALLS}


def runs():
    rows = "step,time,reward,loss\n" + "".join(f"{10 * n},{n},{{0}}{n},{'nan' if n > 3 else n}\n" for n in range(1, 10))
    files = {"notes.md": "Passed over."}
    for lr in (1, 2):
        for seed in (1, 2, 3):
            files[f"lr{lr}_seed{seed}/log.csv"] = rows.format(lr * 10 + seed) + "1,2\n"
            files[f"lr{lr}_seed{seed}/config.json"] = json.dumps({"lr": lr, "seed": seed, "total_timesteps": 200})
    return files
