"""Models whose hidden units are topics."""
