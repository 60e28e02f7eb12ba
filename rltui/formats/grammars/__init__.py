"""Shapes of text and bytes that several formats share. A grammar names no framework."""
