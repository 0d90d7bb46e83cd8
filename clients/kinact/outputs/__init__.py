"""Passing a stream's events on to other programs."""
