"""The result folder and its records."""
