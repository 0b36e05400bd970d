"""Tasks, jobs, the result store, executors and tuning."""
