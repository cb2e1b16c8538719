"""Reads state, asks the engine, commits, and launches. It knows a Launcher, not Kubernetes."""
