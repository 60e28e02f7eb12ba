"""Split every line of the console tables and convert its number."""

import sys
from pathlib import Path


def count_numbers(folder: Path) -> int:
    count = 0
    for path in folder.glob("*/train.log"):
        with path.open() as file:
            for line in file:
                cells = line.split("|")
                if len(cells) == 4 and not cells[2].isspace():
                    float(cells[2])
                    count += 1
    return count


print(count_numbers(Path(sys.argv[1])))
