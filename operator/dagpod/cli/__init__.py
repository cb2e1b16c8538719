"""The `dagpod` command. Results go to stdout, and everything else to stderr."""
