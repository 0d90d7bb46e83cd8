"""Finding movements that are like a marked example. It needs no network and no training."""
