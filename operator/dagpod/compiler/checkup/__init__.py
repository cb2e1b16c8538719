"""`dagpod migrate check`: all that stands between a DAG file and running unchanged."""
