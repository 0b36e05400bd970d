"""The mathematics of docs/statistics.md, over estimates. Nothing here knows a table, a task or a stored record."""
