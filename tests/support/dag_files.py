"""Turns the text of a DAG file into Workflow specs in this process, without the compiler's child process."""

import json
import os
import sys
import textwrap
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest import mock

from dagpod.compiler.spec import workflow_spec
from dagpod.model.dag import Dag
from dagpod.model.workflow import WorkflowSpec
from dagpod.sdk import airflow_paths, loading, registry
from dagpod.sdk.runtime import backend
from dagpod.sdk.runtime.masking import masker

HEADER = """\
import os
from datetime import datetime, timedelta
from airflow import DAG
from airflow.decorators import dag, setup, task, task_group, teardown
from airflow.models import BaseOperator, Param, Variable
from airflow.operators.bash import BashOperator
from airflow.operators.empty import EmptyOperator
"""


def specs_of(file, *, version=None, variables=None, warn=lambda message: None):
    """The plain spec of each DAG in a file. The process is left as it was."""
    modules = set(sys.modules)
    with (
        mock.patch.dict(os.environ),
        mock.patch.object(sys, "path", list(sys.path)),
        mock.patch.object(sys, "meta_path", list(sys.meta_path)),
        mock.patch.object(sys, "dont_write_bytecode", True),
        mock.patch.object(masker, "secrets", set()),
        mock.patch.object(backend, "_current", backend.Memory(variables or {}, {})),
    ):
        try:
            airflow_paths.install()
            options = {"file": file, "root": file.parent, "airflow_version": version, "warn": warn}
            found = loading.load_file(file, file.parent)
            return [json.loads(json.dumps(workflow_spec(dag, defaults=registry.defaults, **options))) for dag in found]
        finally:
            registry.begin_file({})
            for name in sys.modules.keys() - modules:
                origin = str(vars(sys.modules[name]).get("__file__"))
                if name.partition(".")[0] == "airflow" or origin.startswith(str(file.parent)):
                    del sys.modules[name]


def spec_of(text, *, header=HEADER, files=None, **options):
    """The spec of the one DAG in this text, once the model has accepted it."""
    with TemporaryDirectory() as folder:
        for name, content in {"file.py": header + textwrap.dedent(text), **(files or {})}.items():
            Path(folder, name).write_text(content)
        [spec] = specs_of(Path(folder, "file.py"), **options)
    checked(spec)
    return spec


def checked(spec):
    return Dag(WorkflowSpec.model_validate(spec | {"code": {"bundle": "0" * 64, "file": "file.py"}}))


def tasks_of(body, arguments="", *, before="", **options):
    """The tasks, defaults filled in, that this body of a manual DAG declares."""
    inside = textwrap.indent(textwrap.dedent(body), "    ")
    text = f'{textwrap.dedent(before)}\nwith DAG("d", schedule=None, {arguments}):\n{inside}'
    return checked(spec_of(text, **options)).tasks
