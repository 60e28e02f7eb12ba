"""A study: several settings, each trained on several tasks with several seeds."""
