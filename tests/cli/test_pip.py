"""`dagpod pip install` with the real uv, on packages made here. Each run is a dry one, since .venv is its target."""

import zipfile

import pytest

from dagpod.cli.pip import ASSUMED
from tests.command import dagpod, write

PREFIX = "apache-airflow-providers-"
PACKAGES = {
    "apache-airflow": ["a-web-server"],
    f"{PREFIX}standard": [],
    f"{PREFIX}postgres": ["apache-airflow>=2.11", f"{PREFIX}standard", "a-driver"],
    **{PREFIX + name: [] for name in ("amazon", "apache-spark", "common-sql", "ftp", "http", "imap", "smtp", "sqlite")},
    **{name: [] for name in ("a-driver", "a-web-server", *ASSUMED)},
}


@pytest.fixture
def install(tmp_path):
    for name, needs in PACKAGES.items():
        stem = name.replace("-", "_") + "-2.11"
        with zipfile.ZipFile(tmp_path / f"{stem}-py3-none-any.whl", "w") as wheel:
            fields = [
                "Metadata-Version: 2.1",
                f"Name: {name}",
                "Version: 2.11",
                *(f"Requires-Dist: {n}" for n in needs),
            ]
            wheel.writestr(f"{stem}.dist-info/METADATA", "\n".join(fields))

    def install(files):
        options = "--", "--dry-run", "--no-index", "--find-links", write(tmp_path, files)
        result = dagpod("pip", "install", "-r", tmp_path / "requirements.txt", *options)
        added = (line[3:].partition("==")[0] for line in result.stderr.splitlines() if line.startswith(" + "))
        return result, {name.removeprefix(PREFIX) for name in added} - set(ASSUMED)

    return install


def test_a_provider_comes_with_its_dependencies_but_without_airflow(install):
    result, added = install({"requirements.txt": f"{PREFIX}postgres\n"})
    assert (result.status, added) == (0, {"postgres", "a-driver"})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_airflows_pin_is_ignored_and_its_extras_become_providers(install, encoding):
    pinned = "Apache_Airflow [s3, apache.spark,celery] == 1.10.15  # é\r\n"
    result, added = install({"requirements.txt": "-r base/pins.txt\n", "base/pins.txt": pinned.encode(encoding)})
    assert added == {"amazon", "apache-spark", "common-sql", "ftp", "http", "imap", "smtp", "sqlite"}, result.stderr
    assert "name no provider: celery" in result.stderr


def test_a_pin_that_would_break_dagpod_is_refused(install):
    result, added = install({"requirements.txt": "jinja2==2.11\n"})
    assert (result.status, added) == (1, set())
    assert "jinja2" in result.stderr
