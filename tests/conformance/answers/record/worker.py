"""Runs inside one Airflow installation and writes down what it does. Started by record.py.

Usage: worker.py KIND JOBS.json RESULTS.jsonl
"""

import datetime as dt
import decimal
import faulthandler
import importlib
import itertools
import json
import os
import shutil
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from unittest import mock

import airflow
import pendulum
from airflow import DAG, settings
from airflow.models import Connection, DagRun, Variable
from airflow.models.taskinstance import TaskInstance
from airflow.utils.session import create_session
from airflow.utils.types import DagRunType
from dateutil.relativedelta import relativedelta
from sqlalchemy import delete, select, text
from sqlalchemy.exc import SQLAlchemyError

V3 = airflow.__version__.startswith("3.")
FOLDER = Path(settings.DAGS_FOLDER)

if V3:
    from airflow.dag_processing.dagbag import DagBag
    from airflow.models.xcom import XComModel
    from airflow.providers.standard.operators.empty import EmptyOperator
    from airflow.sdk.serde import deserialize
    from airflow.serialization.definitions.dag import SerializedDAG as RunFactory
    from airflow.serialization.serialized_objects import DagSerialization as Serializer
else:
    from airflow.models import DagBag
    from airflow.models.xcom import BaseXCom as XComModel
    from airflow.operators.empty import EmptyOperator
    from airflow.serialization.serialized_objects import SerializedDAG as Serializer

    RunFactory = DAG


def iso(moment):
    return moment and dt.datetime.fromtimestamp(moment.timestamp(), dt.UTC).isoformat()


def utc(stamp):
    return pendulum.parse(stamp).in_timezone("UTC")


def plain(value):
    """JSON form of a Python value; what JSON lacks becomes {"$type": ..., "value": ...}."""
    match value:
        case None | bool() | int() | float() | str():
            return value
        case list():
            return [plain(v) for v in value]
        case dict() if all(isinstance(k, str) for k in value):
            return {k: plain(v) for k, v in value.items()}
        case dict():
            kind, body = "dict", [[plain(k), plain(v)] for k, v in value.items()]
        case tuple():
            kind, body = "tuple", [plain(v) for v in value]
        case set() | frozenset():
            kind, body = type(value).__name__, sorted(plain(v) for v in value)
        case dt.datetime():
            kind, body = "datetime", value.isoformat()
        case dt.date():
            kind, body = "date", value.isoformat()
        case dt.timedelta():
            kind, body = "timedelta", value.total_seconds()
        case decimal.Decimal():
            kind, body = "Decimal", str(value)
        case _:
            kind, body = type(value).__name__, str(value)
    return {"$type": kind, "value": body}


def describe(error):
    return {
        "exception": type(error).__name__,
        "message": str(error).replace(f"{FOLDER}/", "").split(" (/")[0].partition("\n")[0][:200],
    }


def as_scheduler_sees(dag):
    return Serializer.deserialize_dag(Serializer.serialize_dag(dag))


def next_run(dag, last):
    if V3:
        return dag.next_dagrun_info(last_automated_run_info=last)
    return dag.next_dagrun_info(last and last.data_interval)


def scheduled_run_id(dag, info):
    when = {"run_after": utc(iso(info.run_after))} if V3 else {"logical_date": utc(iso(info.logical_date))}
    return dag.timetable.generate_run_id(run_type=DagRunType.SCHEDULED, data_interval=info.data_interval, **when)


# Schedules


def build_schedule(spec):
    if isinstance(spec, dict):
        ((kind, args),) = spec.items()
        return {"timedelta": dt.timedelta, "relativedelta": relativedelta}[kind](**args)
    return spec


def local(stamp, zone):
    if stamp is None:
        return None
    naive = dt.datetime.fromisoformat(stamp)
    return pendulum.datetime(*naive.timetuple()[:6], tz=zone) if zone else naive


def record_schedule(job):
    import time_machine

    now = utc(job["now"])
    clock = utc(job.get("first_seen") or job["now"])
    with time_machine.travel(clock.timestamp(), tick=False) as traveller:
        try:
            dag = DAG(
                "probe",
                schedule=build_schedule(job["schedule"]),
                start_date=local(job["start_date"], job["timezone"]),
                end_date=local(job["end_date"], job["timezone"]),
                **({} if job["catchup"] is None else {"catchup": job["catchup"]}),
            )
            EmptyOperator(task_id="only", dag=dag)
            dag.validate()
            dag = as_scheduler_sees(dag)
            dag.timetable.validate()
        except Exception as error:
            return {"rejected": describe(error)}
        runs, info = [], next_run(dag, None)
        while info and info.run_after <= now and len(runs) < 8:
            runs.append(run_fields(dag, info))
            clock = max(clock, utc(iso(info.run_after)))
            traveller.move_to(clock.timestamp())
            info = next_run(dag, info)
        manual = dag.timetable.infer_manual_data_interval(run_after=now)
        return {
            "timetable": type(dag.timetable).__name__,
            "runs": runs,
            "capped": bool(info and info.run_after <= now),
            "next": info and run_fields(dag, info),
            "manual": {"data_interval_start": iso(manual.start), "data_interval_end": iso(manual.end)},
        }


def run_fields(dag, info):
    return {
        "logical_date": iso(info.logical_date),
        "data_interval_start": iso(info.data_interval.start),
        "data_interval_end": iso(info.data_interval.end),
        "run_after": iso(info.run_after),
        "run_id": scheduled_run_id(dag, info),
    }


# Running a DAG file


def load(files):
    """Put only these files in the DAG folder and parse the first. Returns (bag, error)."""
    shutil.rmtree(FOLDER, ignore_errors=True)
    for name, source in files.items():
        (FOLDER / name).parent.mkdir(parents=True, exist_ok=True)
        (FOLDER / name).write_text(source)
    if str(FOLDER) not in sys.path:
        sys.path.append(str(FOLDER))
    importlib.invalidate_caches()
    # DagBag keeps only the text of an error, so note the object as it is stored.
    caught = []

    class Errors(dict):
        def __setitem__(self, key, value):
            caught.append(sys.exception())
            super().__setitem__(key, value)

    bag = DagBag(dag_folder=str(FOLDER), collect_dags=False)
    bag.import_errors = Errors()
    path = str(FOLDER / next(iter(files)))
    bag.process_file(path, only_if_updated=False)
    if not bag.import_errors:
        return bag, None
    if caught[0]:
        return bag, describe(caught[0])
    lines = next(iter(bag.import_errors.values())).rpartition("(most recent call last):")[2].splitlines()
    kind, _, message = next(line for line in lines if line[:1].strip()).partition(": ")
    return bag, {"exception": kind.rpartition(".")[2], "message": message.replace(f"{FOLDER}/", "")[:200]}


def reset_store(given):
    with create_session() as db:
        for table in ("xcom", "task_map", "task_reschedule", "task_instance_history", "task_instance", "dag_run"):
            db.execute(text(f"delete from {table}"))
        db.execute(delete(Variable))
        db.execute(delete(Connection))
        for key, value in given.get("variables", {}).items():
            db.add(Variable(key=key, val=value))
        for conn_id, spec in given.get("connections", {}).items():
            db.add(
                Connection(conn_id, uri=spec)
                if isinstance(spec, str)
                else Connection.from_json(json.dumps(spec), conn_id=conn_id)
            )


@contextmanager
def created_as(run_type, when):
    """Have DAG.test() make its run as the scheduler or a manual trigger would."""
    create = RunFactory.create_dagrun

    def create_dagrun(dag, **fields):
        fields["start_date"] = pendulum.now("UTC")
        if run_type == "scheduled":
            info = next(iter(dag.iter_dagrun_infos_between(when, when)))
            fields |= {
                "run_type": DagRunType.SCHEDULED,
                "run_id": scheduled_run_id(dag, info),
                "data_interval": info.data_interval,
            }
            if V3:
                fields["run_after"] = info.run_after
        if not V3:
            fields["external_trigger"] = run_type == "manual"
        return create(dag, **fields)

    with mock.patch.object(RunFactory, "create_dagrun", create_dagrun):
        yield


def survive_timeouts():
    """DAG.test() in 2.x lets a task's timeout escape, after the task's state has been stored."""
    from airflow.exceptions import AirflowTaskTimeout

    run_task = airflow.models.dag._run_task

    def guarded(**arguments):
        with suppress(AirflowTaskTimeout):
            run_task(**arguments)

    airflow.models.dag._run_task = guarded


def run_by_scheduler(bag, dag, given):
    """Trigger the DAG and wait for the scheduler that record.py started to finish the run."""
    from airflow.api.common.trigger_dag import trigger_dag

    when = utc(given["logical_date"])
    if V3:
        from airflow.dag_processing.bundles.manager import DagBundlesManager
        from airflow.dag_processing.dagbag import BundleDagBag, sync_bag_to_db
        from airflow.utils.types import DagRunTriggeredByType

        DagBundlesManager().sync_bundles_to_db()
        sync_bag_to_db(BundleDagBag(dag_folder=FOLDER, bundle_path=FOLDER, bundle_name="dags-folder"), "dags-folder", None)
        fields = {"logical_date": when, "run_after": when, "triggered_by": DagRunTriggeredByType.CLI}
    else:
        # The scheduler may be storing the same DAG at this moment.
        with suppress(SQLAlchemyError):
            bag.sync_to_db()
        settings.Session.remove()
        fields = {"execution_date": when}
    trigger_dag(dag.dag_id, conf=given["conf"], **fields)
    while True:
        time.sleep(0.5)
        with create_session() as db:
            run_id, state = db.execute(select(DagRun.run_id, DagRun.state)).one()
        if state in ("success", "failed"):
            time.sleep(8 if "_callback" in Path(dag.fileloc).read_text() else 0.5)
            return run_id


def run_in_process(bag, dag, given):
    when = utc(given["logical_date"])
    dates = {"logical_date": when, "run_after": when} if V3 else {"execution_date": when}
    with created_as(given.get("run_type", "manual"), when):
        return dag.test(run_conf=given.get("conf") or {}, **dates).run_id


def outcome(dag_id, run_id):
    def rows(model):
        return db.scalars(select(model).where(model.dag_id == dag_id, model.run_id == run_id)).unique().all()

    with create_session() as db:
        db.expire_all()
        (run,) = rows(DagRun)
        xcoms = {}
        for row in rows(XComModel):
            if row.key != "skipmixin_key":
                value = deserialize(row.value) if V3 else XComModel.deserialize_value(raw_xcom(db, row))
                xcoms.setdefault((row.task_id, row.map_index), {})[row.key] = plain(value)
        return {
            "run_id": run.run_id,
            "data_interval_start": iso(run.data_interval_start),
            "data_interval_end": iso(run.data_interval_end),
            "run_state": str(run.state),
            "task_instances": [
                {
                    "task_id": ti.task_id,
                    "map_index": ti.map_index,
                    "state": ti.state and str(ti.state),
                    "tries": ti.try_number,
                    "xcom": dict(sorted(xcoms.get((ti.task_id, ti.map_index), {}).items())),
                }
                for ti in sorted(rows(TaskInstance), key=lambda ti: (ti.task_id, ti.map_index))
            ],
            "variables_after": {v.key: v.val for v in db.scalars(select(Variable).order_by(Variable.key))},
        }


def raw_xcom(db, row):
    """The stored bytes: a loaded 2.x row holds only the abridged form meant for display."""
    keys = ("dag_run_id", "task_id", "map_index", "key")
    return db.execute(select(XComModel.value).filter_by(**{k: getattr(row, k) for k in keys})).one()


def record_dag(job):
    reset_store(job["input"])
    bag, error = load(job["files"])
    if error:
        return {"outcome": "rejected", **error}
    dag = bag.dags[job["dag_id"]]
    shape = {
        "dag_ids": sorted(bag.dags),
        "tasks": sorted(dag.task_ids),
        "edges": sorted([t.task_id, d] for t in dag.tasks for d in t.downstream_task_ids),
    }
    try:
        run_id = (run_in_process if job["in_process"] else run_by_scheduler)(bag, dag, job["input"])
    except Exception as error:
        if type(error).__name__ != "ParamValidationError":
            raise
        settings.Session.remove()
        return {"outcome": "trigger_rejected", **shape, **describe(error)}
    return {"outcome": "ran", **shape, **outcome(dag.dag_id, run_id)}


# Templates

TEMPLATE_DAG = '''
import __main__ as worker
from airflow import DAG
from airflow.operators.python import PythonOperator

job = worker.current
given = job["context"]


def render_all(**context):
    for name, template in job["templates"].items():
        try:
            result = {"rendered": worker.plain(context["task"].render_template(template, context))}
        except Exception as error:
            result = {"error": worker.describe(error)}
        job["results"][name] = result


with DAG(
    given["dag_id"],
    schedule=worker.build_schedule(given["schedule"]),
    start_date=worker.local(given["start_date"], given["timezone"]),
    catchup=True,
    params=given["dag_params"],
    render_template_as_native_obj=given["native"],
) as dag:
    probe = PythonOperator(
        task_id=given["task_id"],
        python_callable=render_all,
        params=given["task_params"],
        owner=given["owner"],
        retries=given["retries"],
    )
    for task_id, values in given["upstream_xcom"].items():
        def push(ti, values=values):
            for key, value in values.items():
                ti.xcom_push(key=key, value=value)

        PythonOperator(task_id=task_id, python_callable=push) >> probe
'''
current = None


def record_templates(job):
    global current
    current = job | {"results": {}}
    given = job["context"]
    reset_store(given)
    bag, error = load({f"{given['dag_id']}.py": TEMPLATE_DAG})
    assert not error, error
    run = outcome(given["dag_id"], run_in_process(bag, bag.dags[given["dag_id"]], given))
    assert run["run_state"] == "success", run
    return {
        "run": {k: run[k] for k in ("run_id", "data_interval_start", "data_interval_end")},
        "results": current["results"],
    }


# Trigger rules

RULES_DAG = '''
import datetime
from airflow import DAG
from airflow.operators.empty import EmptyOperator
from airflow.utils.trigger_rule import TriggerRule

with DAG("rules", schedule=None, start_date=datetime.datetime(2020, 1, 1)) as dag:
    ups = [EmptyOperator(task_id=f"up{n}") for n in range(3)]
    for rule in TriggerRule:
        for n in range(4):
            ups[:n] >> EmptyOperator(task_id=f"{rule.value}.{n}", trigger_rule=rule)
    setups = [EmptyOperator(task_id=f"setup{n}").as_setup() for n in range(2)]
    for n in (1, 2):
        ups[0] >> EmptyOperator(task_id=f"teardown.{n}").as_teardown(setups=setups[:n])
'''
STATES = ("success", "failed", "skipped", "upstream_failed", "unfinished")


def record_rules(job):
    from airflow.ti_deps.dep_context import DepContext
    from airflow.ti_deps.deps.trigger_rule_dep import TriggerRuleDep
    from airflow.utils.trigger_rule import TriggerRule

    bag, error = load({"rules.py": RULES_DAG})
    assert not error, error
    when = utc("2021-01-01")
    bag.dags["rules"].test(mark_success_pattern=".*", **{"logical_date" if V3 else "execution_date": when})
    dag = as_scheduler_sees(bag.dags["rules"])
    with create_session() as db:
        tis = {ti.task_id: ti for ti in db.scalars(select(TaskInstance).filter_by(dag_id="rules")).unique()}
        for ti in tis.values():
            ti.task, ti.state = dag.get_task(ti.task_id), None

        def decide(task_id, upstream):
            ti, answers = tis[task_id], set()
            # Every kind of "not finished yet" has to give the same answer.
            for unfinished in (None, "running", "up_for_retry") if "unfinished" in upstream.values() else (None,):
                for name, state in upstream.items():
                    tis[name].state = unfinished if state == "unfinished" else state
                ti.state = None
                db.flush()
                context = DepContext(flag_upstream_failed=True)
                statuses = list(TriggerRuleDep().get_dep_statuses(ti=ti, session=db, dep_context=context))
                met = all(s.passed for s in statuses)
                answers.add(str(ti.state) if ti.state else "run" if met else "wait")
            (answer,) = answers
            return answer

        def multisets(*sizes):
            return [c for n in sizes for c in itertools.combinations_with_replacement(STATES, n)]

        def named(prefix, states):
            return {f"{prefix}{n}": state for n, state in enumerate(states)}

        return {
            "rules": {
                rule.value: {
                    ",".join(states): decide(f"{rule.value}.{len(states)}", named("up", states))
                    for states in multisets(0, 1, 2, 3)
                }
                for rule in TriggerRule
            },
            "teardown": {
                f"{','.join(states)}|{work}": decide(f"teardown.{len(states)}", named("setup", states) | {"up0": work})
                for states in multisets(1, 2)
                for work in STATES
            },
        }


def main(kind, jobs, results):
    record = {"rules": record_rules, "schedules": record_schedule, "templates": record_templates, "dags": record_dag}
    if not V3:
        survive_timeouts()
    for name, job in json.loads(Path(jobs).read_text()).items():
        print(f"### {name}", flush=True)
        faulthandler.dump_traceback_later(600, exit=True, file=sys.__stderr__)
        result = record[kind](job)
        with open(results, "a") as out:
            out.write(json.dumps([name, airflow.__version__, result]) + "\n")
    os._exit(0)  # Airflow 3 leaves threads of its in-process API server behind.


if __name__ == "__main__":
    main(*sys.argv[1:])
