"""Columns, intervals, tests, ranks and verdicts, as data."""
