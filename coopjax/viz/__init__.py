"""Pictures, 3D files and the report."""
