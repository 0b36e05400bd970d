"""Carries out jobs: one fit, its scoring, and where they run."""
