"""Simulated runs in the two binary formats."""

from __future__ import annotations

import json
import struct
import zlib
from collections.abc import Iterable, Mapping
from pathlib import Path

from tensorboardX import SummaryWriter
from tensorboardX.record_writer import masked_crc32c
from tensorboardX.summary import text

from scripts.samples.common import HOST, START, Noise, date, decay, rename_events, rise, rounded

WANDB_BLOCK = 32768


def cleanrl(folder: Path) -> None:
    noise = Noise(12)
    total, batch, seconds = 2_048_000, 10_240, 0.0
    config = {"env_id": "BreakoutNoFrameskip-v4", "seed": 1, "total_timesteps": total, "learning_rate": 0.00025}
    config |= {"num_envs": 80, "num_steps": 128, "anneal_lr": True, "clip_coef": 0.1, "target_kl": None}
    table = "|param|value|\n|-|-|\n" + "\n".join(f"|{key}|{value}|" for key, value in config.items())
    with SummaryWriter(str(folder)) as writer:
        writer.file_writer.add_summary(text("hyperparameters", table), walltime=START)
        for step in range(batch, total + 1, batch):
            share = step / total
            seconds += noise.near(7, 0.03)
            score = round(noise.near(rise(share, 1.5, 290, 0.6, 7), 0.25))
            scalars = {
                "charts/episodic_return": score,
                "charts/episodic_length": round(noise.near(500 + 380 * score**0.5, 0.08)),
                "charts/learning_rate": 0.00025 * (1 - share + batch / total),
                "losses/value_loss": noise.near(rise(share, 0.03, 0.4), 0.25),
                "losses/policy_loss": -noise.near(0.012, 0.3),
                "losses/entropy": noise.near(decay(share, 1.386, 0.8, 2), 0.02),
                "losses/approx_kl": 0.19 if step == 82 * batch else noise.near(0.008, 0.2),
                "losses/explained_variance": 1 - noise.near(decay(share, 0.9, 0.08, 9), 0.12),
                "charts/SPS": int(step / seconds),
            }
            for tag, value in scalars.items():
                writer.add_scalar(tag, value, step, walltime=START + seconds)
    rename_events(folder)
    # The writer dates its first record, which holds only the version, by the real clock.
    (events,) = folder.iterdir()
    data = events.read_bytes()
    (length,) = struct.unpack_from("<Q", data)
    first = data[12:13] + struct.pack("<d", START) + data[21 : 12 + length]
    events.write_bytes(data[:12] + first + struct.pack("<I", masked_crc32c(first)) + data[16 + length :])


def wandb(folder: Path) -> None:
    """Framed here, since wandb itself records the machine, its paths and its user."""
    noise = Noise(13)
    run_id, total, seconds = "k3x9q2ab", 300_000, 0.0
    config = {"algo": "TD3", "env_id": "Ant-v5", "seed": 1, "total_timesteps": total, "learning_rate": 0.0003}
    settings = b"".join(_field(1, _field(1, key) + _field(16, json.dumps(value))) for key, value in config.items())
    run = _field(1, run_id) + _field(3, "locomotion") + _field(4, settings) + _field(8, "td3_ant") + _field(13, HOST)
    records = [_field(17, run + _field(17, _field(1, int(START))))]
    for step in range(2000, total + 1, 2000):
        share = step / total
        seconds += noise.near(16, 0.03)
        values = {
            "train/episode_return": rise(share, 420, 3300, 0.55, 6) * (1 + noise.drift("return", 0.09)),
            "train/critic_loss": noise.near(rise(share, 1.2, 19), 0.15),
            "train/actor_loss": -noise.near(rise(share, 9, 170, 0.5, 4), 0.02),
        }
        records.append(_history(rounded(values) | {"_step": step, "_runtime": seconds, "_timestamp": START + seconds}))
    records.append(_field(18, b""))  # exit, with code 0
    path = folder / f"wandb/offline-run-{date(0, '%Y%m%d_%H%M%S')}-{run_id}/run-{run_id}.wandb"
    path.parent.mkdir(parents=True)
    path.write_bytes(_framed(records))


def _history(values: Mapping[str, float]) -> bytes:
    items = (_field(1, _field(2, name) + _field(16, json.dumps(value))) for name, value in values.items())
    return _field(2, b"".join(items) + _field(2, _field(1, int(values["_step"]))))


def _field(number: int, value: int | str | bytes) -> bytes:
    if isinstance(value, int):
        return _varint(number << 3) + _varint(value)
    data = value.encode() if isinstance(value, str) else value
    return _varint(number << 3 | 2) + _varint(len(data)) + data


def _varint(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + _varint(value >> 7)


def _framed(records: Iterable[bytes]) -> bytes:
    """LevelDB's log format: a record is cut into fragments so that none crosses a block."""
    out = bytearray(b":W&B\xe1\xbe\x00")
    for rest in records:
        first = True
        while rest:
            if (left := -len(out) % WANDB_BLOCK) < 7:
                out += bytes(left)
            room = WANDB_BLOCK - len(out) % WANDB_BLOCK - 7
            piece, rest = rest[:room], rest[room:]
            kind = (2 if rest else 1) if first else (3 if rest else 4)
            out += struct.pack("<IHB", zlib.crc32(bytes([kind]) + piece), len(piece), kind) + piece
            first = False
    return bytes(out)
