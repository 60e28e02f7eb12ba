"""The task that each run was trained on. Scores can be compared only within a task."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from rltui.analysis.compare.differences import find_key, short_keys
from rltui.analysis.runs import parted
from rltui.analysis.wording import config_text
from rltui.model import Run, printable
from rltui.model.text import regex
from rltui.vocabulary.config_keys import SEED_IN_TEXT, TIMESTAMP

_WORDS = """
acrobot ant bipedalwalker bipedalwalkerhardcore carracing cartpole cliffwalking crafter frozenlake halfcheetah hopper
humanoid humanoidstandup inverteddoublependulum invertedpendulum lunarlander lunarlandercontinuous mountaincar
mountaincarcontinuous pendulum pusher reacher swimmer taxi walker walker2d cheetah quadruped antmaze maze2d

alien amidar assault asterix asteroids atlantis bank_heist battle_zone beam_rider berzerk bowling boxing breakout
centipede chopper_command crazy_climber defender demon_attack double_dunk enduro fishing_derby freeway frostbite gopher
gravitar hero ice_hockey jamesbond kangaroo krull kung_fu_master montezuma_revenge ms_pacman name_this_game phoenix
pitfall pong private_eye qbert riverraid road_runner robotank seaquest skiing solaris space_invaders star_gunner
surround tennis time_pilot tutankham up_n_down venture video_pinball wizard_of_wor yars_revenge zaxxon

bigfish bossfight caveflyer chaser climber coinrun dodgeball fruitbot heist jumper leaper maze miner ninja plunder
starpilot half_cheetah lunar_lander mountain_car bipedal_walker flappy_bird snake tetris
"""
# DeepMind Control names a body and what it has to do; D4RL, a body and the quality of its data.
_BODIES = "acrobot|ball_in_cup|cup|cartpole|cheetah|dog|finger|fish|hopper|humanoid|pendulum|quadruped|reacher|walker"
_GOALS = "balance|catch|easy|fetch|hard|hop|run|spin|stand|swim|swingup|trot|turn|upright|walk"
_DATA = "random|medium|expert|replay|umaze|large|play|diverse"

_KNOWN = "|".join(word.replace("_", "[-_]?") for word in sorted(_WORDS.split(), key=len, reverse=True))
KNOWN_TASK = regex(
    rf"(?<![a-z0-9])(?:(?:{_BODIES})[-_](?:{_GOALS})(?:[-_](?:sparse|easy|hard|backwards))?"
    rf"|(?:{_KNOWN})(?:NoFrameskip|Deterministic)?(?:(?:-(?:{_DATA}))*-v\d+)?)"
    r"(?!\d{0,2}[a-z]|\d{3})",  # the word ends there, or in a number as short as that of cartpole1
    re.IGNORECASE,
)
# Gymnasium's ids, such as `FetchReach-v2`. Only these families have hyphens inside, which elsewhere part a run's name.
GYM_ID = regex(
    r"(?<![A-Za-z0-9])(?:(?:MiniGrid|MiniWorld|MiniHack|BabyAI|Isaac)(?:-\w+)+?|[A-Z]+[a-z][A-Za-z0-9]*)-v\d+(?![\d.]\d)"
)
_TRIMMINGS = regex(r"^(?:ale|atari(?:100k)?|dmc|dm_control|procgen|gym)[-_/:]|(?:noframeskip|deterministic)?-v\d+$")

FROM_NAMES = "the runs' names"
ALL_ONE = "--task none"
MOST_SOURCES = 3  # config keys that are named as the source; a folder of many frameworks has one for each
NO_TASK = "no run's config or name says what its task is"

# Matched against a key in lower case, with "/" between its parts. The first say the most.
_TASK_KEYS = [
    regex(rf"(?:^|/)(?:{pattern})$")
    for pattern in (
        r"(?:env|gym|environment)_?id|(?:env|environment)(?:_configs?|_args)?/id",
        r"(?:game|scenario|map|task)(?:[_/]name)?|level_name|env\w*/level",
        r"(?:env|environment)(?:[_/]?name)?",
        r"dataset(?:_name|_id)?",
    )
]
_DOMAIN_KEY = regex(r"(?:^|/)domain(?:_name)?$")  # DeepMind Control's body, whose `task` is only "walk"
_OTHER_SECTION = regex(r"(?:eval|test|valid|wandb|slurm|logg)\w*/")
_NOT_A_TASK = regex(r"^(?:<.*|train|test|eval|none|null|)$", re.IGNORECASE | re.DOTALL)
_NAMED = regex(r"(?<![A-Za-z0-9])(?:env|task|game|scenario|map)(?:_id|_name)?=([^,/=]+?)(?=_\w+=|_seed|[,/]|$)")


def bare_task(name: str) -> str:
    """Without suite, version, case and punctuation: `ALE/MsPacman-v5` and `ms_pacman` both give `mspacman`."""
    return re.sub(r"[\W_]", "", _TRIMMINGS.sub("", name.strip().lower()))


@dataclass(frozen=True, eq=False)
class Tasks:
    of: Mapping[str, str]  # by run name, as raw text; a run whose task is unknown is left out
    keys: tuple[str, ...] = ()  # the config keys that it was read from
    source: str = ""  # for people, and printable: "env_id", "the runs' names"

    @cached_property
    def names(self) -> list[str]:
        return sorted(set(self.of.values()), key=lambda name: (name.lower(), name))

    @property
    def differ(self) -> bool:
        return len(self.names) > 1

    def among(self, runs: Iterable[Run]) -> Tasks:
        return Tasks({run.name: self.of[run.name] for run in runs if run.name in self.of}, self.keys, self.source)

    def split(self, runs: Iterable[Run]) -> dict[str | None, list[Run]]:
        """The runs of each task, and under None those of no known task. Unless tasks differ, all are one part."""
        only = next(iter(self.names), None)
        return parted(runs, (lambda run: self.of.get(run.name)) if self.differ else lambda _: only)

    def warning(self) -> str | None:
        """For wherever the raw scores of all these runs stand together."""
        if not self.differ:
            return None
        listed = ", ".join(self.names[:3]) + (", ..." if len(self.names) > 3 else "")
        return printable(f"Tasks differ by {self.source} ({listed}): their raw scores are not comparable.")


def find_tasks(runs: Sequence[Run], key: str | None = None) -> Tasks:
    """From each run's config, or else its name. Depends on nothing but names and configs.

    `key` overrides that: config keys separated by commas, `name:2` for the second part of the name, or `none`.
    ValueError if no run has it.
    """
    if key:
        return _chosen(runs, key)
    found, keys = _from_configs(runs)
    if len(set(found.values())) == 1:  # `env: atari` says less than names that each hold a game
        named = _from_names([run.name for run in runs], set())
        if len(named) == len(runs) and len(set(map(bare_task, named.values()))) > 1:
            return Tasks(named, (), FROM_NAMES)
    rest = [run.name for run in runs if run.name not in found]
    named = _from_names(rest, set(found.values()))
    if not found and 2 * len(named) < len(rest):  # `brave-phoenix-3` among other generated names is no Atari run
        named = {}
    sources = [*dict.fromkeys(short_keys(keys).values())]
    if len(sources) > MOST_SOURCES:
        sources[MOST_SOURCES - 1 :] = [f"{len(sources) - MOST_SOURCES + 1} more keys"]
    sources += [FROM_NAMES] if named else []
    return Tasks(found | named, tuple(keys), printable(", ".join(sources)))


def without_task(text: str, task: str) -> str:
    """A name or a config value with the task taken out, however it is spelled there."""
    return _spellings(task).sub("", text)


@lru_cache(maxsize=1024)
def _spellings(task: str) -> re.Pattern[str]:
    forms = ("[-_/ ]?".join(map(re.escape, re.sub(r"[-_/ ]", "", form))) for form in (task, bare_task(task)))
    either = "|".join(form for form in forms if form) or "(?!)"
    label, version = r"(?:(?:env|task|game)(?:_id|_name)?=)?", r"(?:(?:NoFrameskip|Deterministic)?-v\d+)?"
    return re.compile(rf"(?<![a-z0-9]){label}(?:{either}){version}(?![a-z0-9])", re.IGNORECASE)


def _chosen(runs: Sequence[Run], key: str) -> Tasks:
    if key.lower() == "none":
        return Tasks({}, source=ALL_ONE)
    if place := re.fullmatch(r"name:([1-9]\d{0,2})", key):
        at = int(place[1])
        found = {run.name: parts[at - 1] for run in runs if len(parts := _parts(run.name)) >= at}
        if runs and not found:
            raise ValueError(f"no run's name has {at} parts")
        return Tasks(found, (), f"part {at} of {FROM_NAMES}")
    wanted = [name.strip() for name in key.split(",")]
    own = {run: [find_key(run.config, name) for name in wanted] for run in runs}
    for index, name in enumerate(wanted):
        if runs and not any(keys[index] for keys in own.values()):
            raise ValueError(f"no run has a config key named {name}; name:2 would take the second part of the name")
    found = {
        run.name: "-".join(config_text(run.config[one]) for one in keys if one)
        for run, keys in own.items()
        if any(keys)
    }
    return Tasks(found, tuple(dict.fromkeys(one for keys in own.values() for one in keys if one)), printable(key))


def _parts(name: str) -> list[str]:
    return name.split(next((sign for sign in ("/", "__", "_") if sign in name), "-"))


@lru_cache(maxsize=256)
def _task_keys(keys: tuple[str, ...]) -> tuple[str, ...]:
    """Those that may hold a task, the likeliest first."""
    ranked = []
    for key in keys:
        plain = key.lower().replace(".", "/").replace(" ", "_").replace("-", "_")
        rank = next((at for at, pattern in enumerate([*_TASK_KEYS, _DOMAIN_KEY]) if pattern.search(plain)), None)
        if rank is not None and plain.count("/") < 3 and not _OTHER_SECTION.search(plain):
            ranked.append((rank, plain.count("/"), key))
    return tuple(key for *_, key in sorted(ranked))


@lru_cache(maxsize=4096)
def _is_task(text: str) -> bool:
    """Some trackers call a run a task, and then its name has a seed or a date."""
    return not (_NOT_A_TASK.match(text) or SEED_IN_TEXT.search(text) or TIMESTAMP.search(text))


def _from_configs(runs: Sequence[Run]) -> tuple[dict[str, str], list[str]]:
    """Runs with the same candidate keys are settled together, as each framework has keys of its own."""
    alike: dict[tuple[str, ...], dict[str, dict[str, str]]] = {}
    for run in runs:
        values = {
            key: value
            for key in _task_keys(tuple(run.config))
            if isinstance(value := run.config[key], str) and _is_task(value)
        }
        if values:
            alike.setdefault(tuple(values), {})[run.name] = values
    found: dict[str, str] = {}
    used: list[str] = []
    for candidates, rows in alike.items():
        keys = _needed(candidates, list(rows.values()))
        used += keys
        found |= {name: "-".join(values[key] for key in keys) for name, values in rows.items()}
    return found, list(dict.fromkeys(used))


def _needed(candidates: tuple[str, ...], rows: list[dict[str, str]]) -> list[str]:
    """The keys that tell more runs apart than those before them; the first, where none does."""
    domains = [key for key in candidates if _DOMAIN_KEY.search(key.lower().replace(".", "/"))]
    keys: list[str] = []
    told = 1
    for key in candidates:
        if key not in domains and (now := len({tuple(row[k] for k in (*keys, key)) for row in rows})) > told:
            keys, told = [*keys, key], now
    return list(dict.fromkeys([*domains[:1], *(keys or candidates[:1])]))


def _from_names(names: list[str], configured: set[str]) -> dict[str, str]:
    """A task that other runs have in their config counts too, and gives its spelling."""
    found = {}
    for name in names:
        there = [task for task in configured if _spellings(task).search(name)]
        exact = [task for task in there if task.lower() in name.lower()]
        own = _in_name(name)
        # `hopper` is the `Hopper-v4` of the others, but `Hopper-v3` is not.
        same = there if len(there) == 1 and not (own and GYM_ID.search(own)) else []
        if task := max(exact or same, key=len, default=own):
            found[name] = task
    # `Baseline-v2` beside `Baseline-v3` are two versions of an experiment.
    doubted = {task for task in found.values() if GYM_ID.fullmatch(task) and not KNOWN_TASK.fullmatch(task)}
    if len({bare_task(task) for task in (*found.values(), *configured)}) == 1:
        found = {name: task for name, task in found.items() if task not in doubted - configured}
    spellings = Counter(found.values())
    plain = {task: re.sub("[-_]", "", task.lower()) for task in spellings}
    usual = {plain[task]: task for task, _ in reversed(spellings.most_common())}
    return {name: usual[plain[task]] for name, task in found.items()}


@lru_cache(maxsize=8192)
def _in_name(name: str) -> str | None:
    if named := _NAMED.search(name):
        return named[1]
    found = [match[0] for pattern in (KNOWN_TASK, GYM_ID) for match in pattern.finditer(name)]
    return max(found, key=len, default=None)
