"""Data sets, augmentation, recipes, the trainer and evaluation."""
