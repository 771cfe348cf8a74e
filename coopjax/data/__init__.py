"""From sources of scenes to augmented, packed batches."""
