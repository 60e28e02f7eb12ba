"""The tasks of well-known benchmarks, as they are written in the names of runs."""

import re

from rltui.model.text import regex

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
starpilot half_cheetah lunar_lander mountain_car bipedal_walker
"""
# DeepMind Control names a body and what it has to do; D4RL, a body and the quality of its data.
_BODIES = "acrobot|ball_in_cup|cup|cartpole|cheetah|dog|finger|fish|hopper|humanoid|pendulum|quadruped|reacher|walker"
_GOALS = "balance|catch|easy|fetch|hard|hop|run|spin|stand|swim|swingup|trot|turn|upright|walk"
_DATA = "random|medium|expert|replay|umaze|large|play|diverse"

_KNOWN = "|".join(word.replace("_", "[-_]?") for word in sorted(_WORDS.split(), key=len, reverse=True))
KNOWN_TASK = regex(
    rf"(?<![a-z0-9])(?:(?:{_BODIES})[-_](?:{_GOALS})(?:[-_](?:sparse|easy|hard|backwards))?"
    rf"|(?:{_KNOWN})(?:NoFrameskip|Deterministic)?(?:(?:-(?:{_DATA}))*-v\d+)?)(?![a-z0-9])",
    re.IGNORECASE,
)
# Gymnasium's ids, such as `FetchReach-v2`. Only these families have hyphens inside, which elsewhere part a run's name.
GYM_ID = regex(
    r"(?<![A-Za-z0-9])(?:(?:MiniGrid|MiniWorld|MiniHack|BabyAI|Isaac)(?:-\w+)+?|[A-Z]+[a-z][A-Za-z0-9]*)-v\d+(?![\d.]\d)"
)
_TRIMMINGS = regex(r"^(?:ale|atari(?:100k)?|dmc|dm_control|procgen|gym)[-_/:]|(?:noframeskip|deterministic)?-v\d+$")


def bare_task(name: str) -> str:
    """Without suite, version, case and punctuation: `ALE/MsPacman-v5` and `ms_pacman` both give `mspacman`."""
    return re.sub(r"[\W_]", "", _TRIMMINGS.sub("", name.strip().lower()))
