import ast

import pytest

from rltui.model.source_secrets import is_secret_file, masked_source

KEY = "0123456789abcdef" * 2 + "01234567"


@pytest.mark.parametrize(
    "line",
    [
        "password = 'hunter2'",
        'DB_PASSWORD: str | None = "hunter2 and more"',
        "self.api_key = (\n    b'hunter2'\n)",
        "os.environ['WANDB_API_KEY'] = 'hunter2'",
        "os.environ.setdefault('HF_TOKEN', 'hunter2')",
        "word = os.getenv('SMTP_PASSWORD', 'hunter2')",
        "secret = args.secret or 'hunter2'",
        "settings = {'user': 'me', 'password': 'hunter2'}",
        "parser.add_argument('--api-key', type=str, default='hunter2')",
        "run(['tool', '--password', 'hunter2'])",
        f"wandb.login(key='{KEY}')  # it's mine",
        f"# wandb.login(key='{KEY}')",
        "x = 1  # password: hunter2",
        "storage = f'postgresql://me:hunter2@{host}/db'",
        'secret = """\nhunter2\n"""',
        '"""Run with --password hunter2."""',
        "password = 20123456",
        "post(url, auth=('me', 'hunter2'))",
        "who = HTTPBasicAuth(user, 'hunter2')",
        "server.login('me@example.org', 'hunter2')",
        f"login('hf_{KEY}')",
        f'pem = """-----BEGIN PRIVATE KEY-----\n{KEY}\n{KEY}==\n-----END PRIVATE KEY-----"""',
    ],
)
def test_a_secret_is_masked_and_the_code_stays_valid(line):
    shown = masked_source(line)
    assert "hunter2" not in shown and "0123456" not in shown
    assert shown.count("\n") == line.count("\n") and ast.dump(ast.parse(shown))


@pytest.mark.parametrize(
    "line",
    [
        "token_count = 5",
        "key = jax.random.PRNGKey(0)",
        "key, subkey = jax.random.split(key)",
        "token = tokens[0]",
        "password = os.environ['DB_PASSWORD']",
        "api_key = getpass('Your key')",
        "def connect(password: str, token=None, secret=secret): pass",
        "eos_token = '</s>'",
        "obs_key = 'observation'",
        "if key == 'reward': total = 1000000",
        "headers = {'Authorization': f'Bearer {token}'}",
        "print(f'password={password}', 'token: %s' % token)",
        "parser.add_argument('--api-key', '-k', help='for the tracker')",
        "seed_key = 12345678",
        pytest.param("#" * 3000, id="a rule"),
        "x = '\\\\' + \"it's\"  # the key is split",
    ],
)
def test_ordinary_code_is_left_alone(line):
    assert masked_source(line) == line


def test_files_of_credentials_are_known_by_name():
    assert all(map(is_secret_file, [".env", "a/.env.local", "prod.env", "secrets.py", "aws_credentials.json", "a.pem"]))
    assert not any(map(is_secret_file, ["env.py", "envs/key_door.py", "secret_room.py", "tokenizer.py"]))
