"""Keeping watch: what happened to the runs, who has been told, and telling the rest. See docs/reference/alerts.md."""
