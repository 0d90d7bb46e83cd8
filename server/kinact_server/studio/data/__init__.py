"""The data folder: its files, their labels, and its models."""
