"""The built-in tasks, one to a module."""
