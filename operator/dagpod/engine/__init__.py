"""Decisions: the next run, trigger rules, mapping, retries, admission. No I/O, and time is an argument."""
