"""What a Workflow, a run and a task instance are. The CRD schemas are generated from these classes."""
