"""Airflow 3's REST API."""
