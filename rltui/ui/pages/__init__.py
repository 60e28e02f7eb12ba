"""The pages between the tab strip and the footer."""
