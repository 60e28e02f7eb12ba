"""The table of all runs: `page` puts it together from its cursor, its columns, its cells and what lies below it."""
