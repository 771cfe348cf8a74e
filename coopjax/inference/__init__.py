"""From a photo to a `Scene`."""
