"""Benchmarks that time temper beside its peers."""
