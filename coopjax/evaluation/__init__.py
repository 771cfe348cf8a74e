"""From a model and a source to scores and a report."""
