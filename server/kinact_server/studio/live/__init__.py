"""What the studio does with a live stream: record it, or try a model on it."""
