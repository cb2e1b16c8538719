"""The two processes in a DagSource's Pod. One has the git credentials, and the other runs users' code."""
