"""Airflow 2's REST API, as a translation of Airflow 3's."""
