"""The other libraries' side of the benchmarks. Each ``with_`` module has a ``prepare``."""
