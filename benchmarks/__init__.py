"""Timings and measured figures. docs/performance.md has the commands and the results."""
