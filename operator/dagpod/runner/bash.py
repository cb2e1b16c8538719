"""A `bash` task: stand-ins for its DAG and operator, made from the Workflow alone."""

from collections.abc import Mapping
from datetime import timedelta
from typing import Any, Self

from dagpod.sdk.runtime import shell, templates, timezone
from dagpod.sdk.runtime.session import Session


class WorkflowDag:
    def __init__(self, dag_id: str, spec: Mapping[str, Any]) -> None:
        self.dag_id = dag_id
        self.description = spec.get("description")
        self.tags = spec["tags"]
        self._zone: str = spec["schedule"]["timeZone"]

    def mapped_over(self) -> set[str]:
        """A command that others are mapped over has a Python function to make a list of its output."""
        return set()

    @property
    def timezone(self) -> Any:
        import pendulum

        offset = self._zone.startswith(("+", "-"))
        return timezone.parse(f"2000-01-01T00:00{self._zone}").tzinfo if offset else pendulum.timezone(self._zone)


class BashTask:
    template_fields = ("bash_command", "env", "cwd")
    task_type = "BashOperator"
    multiple_outputs = False
    map_index_template = None
    inlets = outlets = ()

    def __init__(self, dag: WorkflowDag, spec: Mapping[str, Any]) -> None:
        self._bash = spec["bash"]
        self._shell = shell.Shell()
        self.dag, self.dag_id, self.task_id = dag, dag.dag_id, spec["id"]
        self.owner, self.retries, self.pool = spec["owner"], spec["retries"], spec["pool"]
        self.email = (spec.get("alerts") or {}).get("email")
        self.execution_timeout = timedelta(seconds=spec["timeoutSeconds"]) if spec.get("timeoutSeconds") else None
        self.do_xcom_push = self._bash["pushOutput"]
        self.bash_command, self.env, self.cwd = self._bash["command"], self._bash.get("env"), self._bash.get("cwd")

    def unmap(self, context: Mapping[str, Any]) -> Self:
        return self

    def render_template_fields(self, context: Mapping[str, Any]) -> None:
        templates.render_fields(self, context)

    def execute(self, context: Mapping[str, Any]) -> str:
        env = shell.environment(self.env, self._bash["appendEnv"], context)
        code, line = self._shell.script(self.bash_command, env, self.cwd)
        shell.check_exit(code, self._bash["skipExitCodes"])
        return line

    def pre_execute(self, context: Mapping[str, Any], result: object = None) -> None:
        """Hooks are Python, so a task that has them is a `python` task."""

    post_execute = pre_execute

    def on_kill(self) -> None:
        self._shell.terminate()


def load(session: Session, folder: str) -> tuple[Any, Any]:
    assignment = session.assignment
    dag = WorkflowDag(assignment["run"]["dag_id"], assignment["workflow"])
    return dag, BashTask(dag, assignment["task"] or {})
