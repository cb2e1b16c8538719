"""Airflow 1.10's commands, rewritten as today's before they are parsed."""

_RENAMED = {
    "clear": "tasks clear",
    "dag_state": "dags state",
    "delete_dag": "dags delete",
    "initdb": "db init",
    "list_dag_runs": "dags list-runs",
    "list_dags": "dags list",
    "list_tasks": "tasks list",
    "next_execution": "dags next-execution",
    "pause": "dags pause",
    "pool": "pools",
    "resetdb": "db reset",
    "show_dag": "dags show",
    "task_failed_deps": "tasks failed-deps",
    "task_state": "tasks state",
    "trigger_dag": "dags trigger",
    "unpause": "dags unpause",
    "upgradedb": "db upgrade",
}
_STORES = {"-s": "set", "-g": "get", "-x": "delete", "-i": "import", "-e": "export"}
# In these groups a flag chose the command, as in `variables --set KEY VALUE`.
_FLAGS = {"variables": _STORES, "pools": _STORES, "connections": {"-l": "list", "-a": "add", "-d": "delete"}}
_BEFORE_THE_COMMAND = ("-n", "--namespace", "--context", "--kubeconfig")


def start_of_command(arguments: list[str]) -> int:
    start = 0
    while start < len(arguments) and arguments[start].partition("=")[0] in _BEFORE_THE_COMMAND:
        start += 1 if "=" in arguments[start] else 2
    return start


def modern(arguments: list[str]) -> list[str]:
    start = start_of_command(arguments)
    if start >= len(arguments):
        return arguments
    first, *rest = [*_RENAMED.get(arguments[start], arguments[start]).split(" "), *arguments[start + 1 :]]
    second = next(iter(rest[start_of_command(rest) :]), "--help")
    if first == "backfill" and second not in ("create", "list", "cancel", "-h", "--help"):
        first, rest = "dags", ["backfill", *rest]
    elif first in _FLAGS and second.startswith("-"):
        rest = _chosen_by_flag(first, rest)
    return [*arguments[:start], first, *rest]


def _chosen_by_flag(group: str, words: list[str]) -> list[str]:
    names = _FLAGS[group] | {f"--{name}": name for name in _FLAGS[group].values()}
    if (flag := next((word for word in words if word in names), None)) is None:
        return words
    words = words.copy()
    words.remove(flag)
    if group == "connections" and names[flag] != "list":  # The id was a flag's value.
        words = [word.removeprefix("--conn_id=") for word in words if word != "--conn_id"]
    return [names[flag], *words]
