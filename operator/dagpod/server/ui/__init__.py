"""The web UI: its files, and the read-only views that its pages need. It acts only through the REST API."""
