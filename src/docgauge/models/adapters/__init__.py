"""Models that wrap work done outside docgauge."""
