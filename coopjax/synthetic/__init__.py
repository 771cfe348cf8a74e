"""Procedural rooms and furniture, and their renderer. Everything follows from a seed."""
