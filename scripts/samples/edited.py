"""Two simulated runs in Sacred's layout, between which only the reward function was edited."""

from __future__ import annotations

import hashlib
import json
from pathlib import Path

from scripts.samples.common import Noise, date, rise, write

_SCRIPT = '''"""A stand-in for a training script. The curves beside it are simulated."""

from reward import reward

print(reward(height=1.0, tilt=0.1, thrust=0.5))
'''
_FIRST = '''def reward(height, tilt, thrust):
    """Hold the drone level at one metre."""
    error = abs(height - 1.0)
    return 1.0 - error
'''
_EDITED = _FIRST.replace("    return 1.0 - error", "    wobble = 0.5 * tilt**2\n    return 1.0 - error - wobble")
_STEPS, _POINTS = 300_000, 60


def _source(folder: Path, name: str, text: str) -> list[str]:
    copy = f"_sources/{name}_{hashlib.md5(text.encode()).hexdigest()}.py"
    write(folder / copy, text)
    return [f"{name}.py", copy]


def hover(folder: Path) -> None:
    for number, (reward, gymnasium, top) in enumerate([(_FIRST, "1.0.0", 0.55), (_EDITED, "1.1.1", 0.9)], 1):
        noise, shares = Noise(number), [point / _POINTS for point in range(1, _POINTS + 1)]
        success = {
            "steps": [round(share * _STEPS) for share in shares],
            "timestamps": [date(3600 * (number - 1) + 1800 * share, "%Y-%m-%dT%H:%M:%S") for share in shares],
            "values": [round(rise(share, 0.08, top) + noise.drift("success", 0.02), 3) for share in shares],
        }
        experiment = {
            "dependencies": [f"gymnasium=={gymnasium}", "numpy==2.2.6"],
            "mainfile": "train.py",
            "name": "hover",
            "sources": [_source(folder, "reward", reward), _source(folder, "train", _SCRIPT)],
        }
        documents = {
            "run": {"artifacts": [], "command": "main", "experiment": experiment, "status": "COMPLETED"},
            "config": {"env": "Hover-v0", "gamma": 0.99, "lr": 0.0003, "seed": number, "total_steps": _STEPS},
            "metrics": {"success_rate": success},
        }
        for name, document in documents.items():
            write(folder / str(number) / f"{name}.json", json.dumps(document) + "\n")
