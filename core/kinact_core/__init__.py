"""What every part of kinact shares: joints, frames, messages, recordings and errors."""
