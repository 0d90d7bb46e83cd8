"""Frames to a file, with prompts and labels, for `kinact record` and the studio."""
