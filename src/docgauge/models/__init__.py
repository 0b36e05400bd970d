"""The Model interface, its registry, and one module or folder for each built-in model."""
