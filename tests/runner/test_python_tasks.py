"""What becomes of Python tasks that crash, are stopped, defer or leak, in one real local run."""

import json

import pytest

from tests.support.trial import trial

SOURCE = """
    import asyncio, ctypes, dataclasses, os, signal, sys, time
    from datetime import timedelta
    from airflow.sdk import DAG, BaseHook, BaseNotifier, BaseOperator, Variable, task
    from airflow.providers.standard.triggers.temporal import TimeDeltaTrigger
    from airflow.triggers.base import BaseTrigger, TriggerEvent

    class Note(BaseNotifier):
        template_fields = ("text",)
        text = "{{ ti.state }}"
        def notify(self, context):
            Variable.set(context["ti"].task_id, self.text)

    class Stopped(BaseOperator):
        def __init__(self, traps, **kwargs):
            super().__init__(**kwargs)
            self.traps = traps
        def execute(self, context):
            if self.traps:
                signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
            try:
                os.kill(os.getppid(), signal.SIGTERM)
                time.sleep(600)
            except BaseException:
                return "carried on"
        def on_kill(self):
            Variable.set(f"{self.task_id}_killed", "yes")

    class Echo(BaseTrigger):
        def __init__(self, seconds):
            self.seconds = seconds
        async def run(self):
            await asyncio.sleep(self.seconds)
            yield TriggerEvent(os.getpid())

    class Defers(BaseOperator):
        def execute(self, context):
            context["ti"].xcom_push("early", 1)
            self.defer(trigger=TimeDeltaTrigger(timedelta(seconds=2)), method_name="wake", kwargs={"kept": {3}})
        def wake(self, context, event, kept):
            self.defer(trigger=Echo(0), method_name="end", kwargs={"seen": [kept == {3}, event.year > 2024]})
        def end(self, context, event, seen):
            return [*seen, event == os.getpid()]

    class Impatient(BaseOperator):
        def execute(self, context):
            self.defer(trigger=Echo(600), method_name="execute", timeout=timedelta(seconds=0.1))

    @dataclasses.dataclass
    class Crate:
        size: tuple

    def square(number):
        return number * number

    with DAG("trial", default_args={"on_failure_callback": Note(), "on_success_callback": Note()}):
        task(lambda: os._exit(0), task_id="exits")()
        task(lambda: ctypes.string_at(0), task_id="segfaults")()
        task(lambda: 1, task_id="callback_crashes", on_success_callback=lambda _: os._exit(3))()
        Stopped(task_id="swallows", traps=False)
        Stopped(task_id="traps", traps=True)
        Defers(task_id="defers")
        Impatient(task_id="impatient")

        @task
        def leaks():
            import logging
            password = BaseHook.get_connection("db").password
            logging.info("logged %s", password)
            os.system(f"echo child {password} >&2")
            raise ValueError(f"raised {password}")

        @task
        def pool():
            import multiprocessing
            with multiprocessing.Pool(2) as processes:
                return processes.map(square, [2, 3])

        @task
        async def large():
            return Crate(("x" * 3_000_000,))

        leaks(), pool()
        task(lambda crate: [type(crate) is Crate, len(crate.size[0])], task_id="reads")(large())
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    files = {"connections.json": json.dumps({"db": "postgres://ada:hunter2x@db"})}
    return trial(tmp_path_factory.mktemp("run"), SOURCE, "--connections", "connections.json", version=3, files=files)


@pytest.mark.parametrize(("task_id", "cause"), [("exits", "exited with code 0"), ("segfaults", "Segmentation fault")])
def test_a_process_that_dies_fails_and_still_gets_its_callback(run, task_id, cause):
    assert run.state(task_id) == run.variables[task_id] == "failed"
    assert cause in run[task_id]["message"]


def test_a_callback_cannot_change_the_result(run):
    assert run.value("callback_crashes") == 1


@pytest.mark.parametrize("task_id", ["swallows", "traps"])
def test_sigterm_is_never_a_success_and_calls_on_kill(run, task_id):
    assert (run.state(task_id), run[task_id]["reason"], run.variables[task_id]) == ("failed", "Terminated", "failed")
    assert run.variables[f"{task_id}_killed"] == "yes"


def test_a_task_defers_on_time_and_then_on_a_trigger_of_its_own_within_one_try(run):
    assert run["defers"]["xcom"] == {"early": 1, "return_value": [True, True, True]}
    assert run["defers"]["try_number"] == 1
    assert "Deferred until" in run.log


def test_a_trigger_that_does_not_fire_in_time_fails_the_task(run):
    assert (run.state("impatient"), run["impatient"]["message"]) == ("failed", "Echo did not fire in time")


def test_a_password_is_masked_in_logging_in_a_child_and_in_a_traceback(run):
    assert "hunter2x" not in run.log
    assert all(f"{how} ***" in run.log for how in ("INFO - logged", "child", "ValueError: raised"))
    assert run["leaks"]["message"] == "ValueError: raised ***"


def test_a_process_pool_can_run_functions_of_the_dag_file(run):
    assert run.value("pool") == [4, 9]


def test_a_large_dataclass_reaches_the_next_task(run):
    assert run.value("reads") == [True, 3_000_000]
