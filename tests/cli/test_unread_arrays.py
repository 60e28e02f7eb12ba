"""Arrays that are named only after their experiment are not lost in silence."""

import numpy as np
import pytest

from tests.helpers import write


@pytest.mark.parametrize(
    ("folder", "names", "told"),
    [
        ("runs", ["maze_slow.npy"], True),
        ("ablation_results", ["maze_slow.npy"], True),
        ("assets", ["maze_slow.npy"], False),
        ("runs", ["maze_weights.npy"], False),
        ("runs", ["maze_slow.npy", "actions.npy"], False),
    ],
)
def test_an_array_counts_as_unread_in_a_folder_of_results(call, tmp_path, folder, names, told):
    top = tmp_path / "project"
    write(top, {"a/log.csv": "episode,reward\n" + "".join(f"{n},{n * n}\n" for n in range(1, 41))})
    (top / folder).mkdir()
    for name in names:
        np.save(top / folder / name, np.ones((3, 50)))
    assert ("not read" in call("ls", top).err) == told
