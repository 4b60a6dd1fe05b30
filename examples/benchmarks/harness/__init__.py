"""What the speed benchmarks share: the work, the clock, skgcl's side, and the tables."""
