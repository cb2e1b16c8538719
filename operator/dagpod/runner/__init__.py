"""The process in a task Pod.

A supervisor claims the try, forks a worker for the user's code, carries its output to the log and
reports the result, so nothing that the code does to its own process can lose either. This package
is imported thousands of times a day: it imports only what the task at hand uses.
"""
