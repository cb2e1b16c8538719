apiVersion: v2
name: dagpod
description: Runs Airflow DAG files on Kubernetes, with one Pod per task instance and no Airflow.
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
keywords: [airflow, dag, operator, workflow]
