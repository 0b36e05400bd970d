"""Training one model to keep, and putting it to work on raw text."""
