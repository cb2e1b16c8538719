"""What real provider packages, and the DAG files that use them, expect of Airflow's core beyond DAGs and tasks."""
