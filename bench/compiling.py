"""Compiling a thousand files of one task each: by the command, by a DagSource's cache, and by Airflow's processor."""

import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from dagpod.compiler.compilation import compile_path
from dagpod.syncer.cache import Cache
from tests.cluster.harness.tools import ROOT
from tests.command import dag_file, write

FILES = 1000
TEXTS = {f"dag_{number}.py": "import common\n" + dag_file(f"dag_{number}") for number in range(FILES)}


def main():
    with tempfile.TemporaryDirectory() as temporary:
        folder = write(Path(temporary).resolve(), TEXTS | {"common.py": ""})
        began = time.monotonic()
        subprocess.run([sys.executable, "-m", "dagpod", "compile", folder], stdout=subprocess.DEVNULL, check=True)
        print(f"dagpod compile, {FILES:,} files: {time.monotonic() - began:.1f} s", flush=True)
        subprocess.run([ROOT / "bench/airflow-peer", "parse", folder], check=True)

        cache = Cache(folder, link=None)
        for what, files in ("Every file", {}), ("One file", {"dag_0.py": dag_file("changed")}):
            write(folder, files)
            began = time.monotonic()
            compile_path(folder, imports=partial(cache.imports, what)).manifests()
            print(f"{what} changed in a DagSource: imported {len(cache.imported)} in {time.monotonic() - began:.2f} s")
