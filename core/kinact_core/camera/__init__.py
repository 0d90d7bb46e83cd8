"""From pictures to frames. It needs the extra `camera`, and loads that only at first use."""
