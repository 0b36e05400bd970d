"""The built-in dev criteria, one to a module."""
