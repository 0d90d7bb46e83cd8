"""The parts of benchmarks/form.py."""
