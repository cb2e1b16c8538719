"""dagpod runs Airflow DAG files on Kubernetes, with one Pod per task instance."""

__version__ = "0.1.0"
