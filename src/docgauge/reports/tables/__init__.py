"""What each table holds, and its notes."""
