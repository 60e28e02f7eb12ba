"""From what the files have said to runs: grouping, merging, interpreting and joining them."""
