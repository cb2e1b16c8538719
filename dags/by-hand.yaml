# A Workflow needs no Python: kubectl apply -f dags/by-hand.yaml
apiVersion: dagpod.dev/v1alpha1
kind: Workflow
metadata:
  name: by-hand
spec:
  schedule: {cron: "0 7 * * 1-5", timeZone: Asia/Seoul}
  taskDefaults: {retries: 1, retryDelaySeconds: 30}
  tasks:
    - id: count
      bash: {command: "echo $((6 * 7))"}
    - id: report
      after: [count]
      bash:
        command: echo "The count for {{ ds }} is {{ ti.xcom_pull(task_ids='count') }}"
