"""Every command: the words that name it, where it is defined, and its line in the help.

A command's module is imported only when that command is chosen, so this table is all that
`dagpod --help` costs. To add one, write a function with `@command` (see options.py) and list it here.
"""

GROUPS = {
    "dags": "Work with DAGs",
    "pip": "Install what DAG files need",
    "tasks": "Work with tasks",
}

# A command with no help line is an old spelling, which works but is not listed.
COMMANDS: dict[str, tuple[str, str | None]] = {
    "apply": ("apply:apply", "Compile DAG files, send them to the cluster and wait until they are ready"),
    "compile": ("compile:compile_path", "Print the manifests for DAG files"),
    "dags preview": ("preview:preview", "List the runs that a DAG's schedule would start"),
    "dags test": ("trial:test_dag", "Run a DAG once on this machine"),
    "pip install": ("pip:install", "Install requirements and providers, without Airflow itself"),
    "diff": ("diff:diff", "Show what applying DAG files would change"),
    "sync": ("sync:sync", "Make DagSources look for a new commit now"),
    "tasks test": ("trial:test_task", "Run one task on this machine, whatever it depends on"),
    "test": ("trial:test_task", None),
    "version": ("version:version", "Print the version"),
}
