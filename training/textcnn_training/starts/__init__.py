"""Where a network comes from: its vocabulary and its first weights."""
