"""The systems of the two papers. They are scored on clips, and never served."""
