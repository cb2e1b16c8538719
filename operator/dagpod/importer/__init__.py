"""Reading an Airflow 2 or 3 database, for `dagpod import airflow`. It runs on the user's machine."""
