"""Runs beside each other: their settings, tasks, groups of seeds and rankings."""
