"""Which edits to a source file make it other code."""

import pytest

from rltui.vocabulary.fingerprint import fingerprint


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("def f(x):\n    return g(x, 'a')\n", '"""New."""\n\ndef f(x):  # why\n  "Doc."\n  return (g(\n x,\n "a",\n))'),
        ("class A:\n    pass", "class A:\n    'Doc.'"),
        ("x = 1\n", "\ufeffx = 1\r\n"),
        ("import re\nre.compile('\\d')", "import re\nre.compile(r'\\d')"),
    ],
)
def test_comments_and_layout_do_not_count(before, after):
    assert fingerprint(before) == fingerprint(after)


@pytest.mark.parametrize(
    "text",
    [
        "SEED = @",
        "class Args:\n    seed: int = @",
        "cfg.env_seed = @",
        "cfg['seed'] = @",
        "PPO('MlpPolicy', env, seed=@)",
        "config = {'seed': @, **rest}",
        "def train(env, seed=@, *, eval_seed=@): ...",
        "np.random.seed(@); torch.manual_seed(@); np.random.default_rng(@); jax.random.PRNGKey(@)",
        "parser.add_argument('--seed', type=int, default=@)",
        "for seed in range(@): train(seed)",
        "SEEDS = [0, @]",
        "configure('runs/ppo_seed@')",
        "PPO(tensorboard_log='runs/try@')",
        "password = 'hunter@'",
        "lr: 0.1  # try @\nseed: @\nenv: [",
    ],
)
def test_seeds_outputs_and_secrets_do_not_count(text):
    assert fingerprint(text.replace("@", "1")) == fingerprint(text.replace("@", "2"))


@pytest.mark.parametrize(
    "text",
    [
        "reward = -@ * abs(angle)",
        "seed_steps = @000",
        "seed = pick(level=@)",
        "PPO(seed=1, n_steps=@)",
        "gym.make('Hopper-v@')",
        "model_path = 'expert@.zip'",
        "pid = (@, 0, 0)",
        "token = lookup(@)",
        "parser.add_argument('--lr', default=@)",
        "lr: 0.@\nenv: [",
        "x = " + "1 + " * 5000 + "@",
    ],
    ids=lambda text: text[:30],
)
def test_any_other_value_counts(text):
    assert fingerprint(text.replace("@", "1")) != fingerprint(text.replace("@", "2"))


def test_indentation_that_moves_a_statement_counts():
    assert fingerprint("if a:\n    b()\n    c()") != fingerprint("if a:\n    b()\nc()")
