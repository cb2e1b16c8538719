"""Every name that DAG files commonly import, and every old name, with the real providers installed."""

import re
from collections import defaultdict
from pathlib import Path

from dagpod.sdk.airflow_paths import former, internals
from dagpod.sdk.airflow_paths.packages import package_of
from tests.support.providers import BIN, ROOT

IMPORT_EACH = """
    failures = {}
    for full in given:
        module, _, name = full.rpartition(".")
        try:
            exec(f"from {module} import {name}", {})
        except ImportError as error:
            failures[full] = str(error)
"""


def common_names():
    lines = Path(__file__).with_name("common-names.txt").read_text().splitlines()
    rows = (line.split() for line in lines if line and not line.startswith("#"))
    return [f"airflow.{module}.{name}".replace("...", ".") for module, *names in rows for name in names]


def test_each_common_name_imports_and_any_that_cannot_be_used_is_in_the_compatibility_table(evaluate):
    names = common_names()
    assert evaluate(IMPORT_EACH + "    print(json.dumps(failures))", names) == {}
    page = (ROOT / "docs/compatibility.md").read_text()
    refused = "".join(row for row in page.splitlines() if row.startswith("| Refused"))
    unusable = {name.rpartition(".")[2] for name in names if name in internals.NAMES}
    assert len(unusable) > 5
    assert {name for name in unusable if f"`{name}`" not in refused} == set()


def test_each_moved_name_leads_to_a_class_of_its_provider():
    """By reading the source, since importing all of Google's libraries is slow."""
    [installed] = BIN.parent.glob("lib/*/site-packages")
    targets = {(moved.module, moved.name) for moved in former.MOVED.values() if moved.module.startswith("airflow.")}
    covered = (ROOT / "requirements/providers.in").read_text().split()
    sources = {
        (module, name): (installed / f"{module.replace('.', '/')}.py").read_text()
        for module, name in targets
        if package_of(module) in covered
    }
    assert len(sources) > 300
    assert [key for key, source in sources.items() if not re.search(rf"^(class )?{key[1]}\b", source, re.M)] == []


def test_each_old_argument_leads_to_one_that_todays_class_takes(evaluate):
    code = """
        from pkgutil import resolve_name
        from dagpod.sdk.signatures import keywords

        def takes(name):
            return {argument for base in resolve_name(name).__mro__[:-1] for argument in keywords(base.__init__)}

        print(json.dumps({name: sorted(set(wanted) - takes(name)) for name, wanted in given.items()}))
    """
    wanted = defaultdict(list)
    for moved in former.MOVED.values():
        # Transfers import the providers at both their ends, and Google's each need a large library.
        if moved.renamed and not re.search(r"\.transfers\.|\.google\.(?!.*\.(bigquery|gcs)$)", moved.module):
            wanted[f"{moved.module}:{moved.name}"] += "+".join(moved.renamed.values()).split("+")
    assert len(wanted) > 20
    assert evaluate(code, wanted) == {name: [] for name in wanted}


def test_each_type_of_connection_finds_its_hook(evaluate):
    pairs = """
        postgres=Postgres mysql=MySql sqlite=Sqlite mssql=MsSql oracle=Oracle http=Http ssh=SSH sftp=SFTP ftp=FTP
        smtp=Smtp slack=Slack aws=AwsGeneric docker=Docker elasticsearch=ElasticsearchSQL kubernetes=Kubernetes
        spark=SparkSubmit hive_cli=HiveCli google_cloud_platform=GoogleBase
    """
    hooks = dict(f"{pair}Hook".split("=") for pair in pairs.split())
    code = """
        from dagpod.sdk.runtime.hooks import hook_class
        print(json.dumps({kind: hook_class(kind).__name__ for kind in given}))
    """
    assert evaluate(code, list(hooks)) == hooks
