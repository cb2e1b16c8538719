"""Runs a DAG with no cluster: the real scheduler, task API and runner, on SQLite, with a process per task."""
