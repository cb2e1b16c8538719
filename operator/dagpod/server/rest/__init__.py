"""HTTP for people. Each module here only translates: the work is in `dagpod.server.operations`."""
