"""From DAG files to manifests. It runs in task images, so it emits plain JSON and imports no pydantic."""
