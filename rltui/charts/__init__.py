"""Series in, text out."""
