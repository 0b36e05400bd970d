"""From bytes to a Dataset: sources, readers, the recipe and splits."""
