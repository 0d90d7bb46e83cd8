"""What a real sensor would make of a training stream."""
