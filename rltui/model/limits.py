"""Bounds on input. Each is far above any real log; docs/reference/limits.md lists them for users."""

MIB = 1 << 20

CONSOLE_LINE = 1 * MIB  # verl's lines, the longest seen, have 4 KB
DATA_LINE = 32 * MIB  # a CSV row or JSON line; RLlib batches reach a few MB
RECORD = 32 * MIB  # a binary record that has to be held whole
DOCUMENT = 32 * MIB  # a JSON or npz file that has to be held whole, packed or unpacked
YAML_DOCUMENT = 1 * MIB  # Isaac Lab's env.yaml, the largest seen, has about 50 KB
DATABASE_COPY = 512 * MIB  # a database that is remote, or has rows in its WAL; about four million MLflow points
SAVED_TEXT = 2 * MIB  # a source file or patch that a tracker saved; patches have reached 100 GB
MODEL_DATA = 16 * MIB  # the JSON in a saved model, packed or unpacked; it holds the last observations
UNZIPPED = 1024 * MIB  # a gzipped log
UNZIP_RATIO = 200  # logs shrink by 5 to 50; deflate's own bound is about 1,000
NESTING = 64
METRICS = 10_000
POINTS = 40_000_000  # a file's; about 1 GB in memory
CONFIG_VALUES = 100_000  # after YAML aliases are expanded
NAME = 1_000  # characters in a metric's name
CONSOLE_SEARCH = 16 * MIB  # how far into a console log its first sign of training may lie
LIKE_NAMED = 1_000  # files of one folder that are no logs, after which the rest of their kind are taken for a data set
MEDIA_BYTES = 256 * MIB  # one item; a step of 8,000 long answers has about 120 MB
MEDIA_CELLS = 2_000_000  # of one table
MEDIA_PIXELS = 40_000_000  # of one frame; 8K has 33 million
MEDIA_FRAMES = 120_000  # Atari's longest episode has 108,000
MEDIA_PICTURES = 1_000  # in one item; W&B keeps 108


class LimitError(ValueError):
    """Input past a limit. The message names the limit and is shown to the user."""


def too_deep() -> LimitError:
    return LimitError(f"nested deeper than the limit of {NESTING} levels")


def too_many_values() -> LimitError:
    return LimitError(f"more than the limit of {CONFIG_VALUES:,} config values")
