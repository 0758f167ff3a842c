"""What the benchmarks share: the data sets, the peers, timing, and keeping results."""
