"""The other tests use an editable install, which finds a file whether or not the wheel has it."""

import subprocess
import zipfile
from pathlib import Path

from uv import find_uv_bin

ROOT = Path(__file__).parents[1]


def test_the_wheel_holds_the_whole_package_and_no_top_level_airflow(tmp_path):
    subprocess.run([find_uv_bin(), "build", "--quiet", "--out-dir", tmp_path, ROOT], check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        packed = {name for name in wheel.namelist() if ".dist-info/" not in name}
    source = ROOT / "operator"
    files = (path for path in source.glob("dagpod/**") if path.is_file() and "__pycache__" not in path.parts)
    package = {path.relative_to(source).as_posix() for path in files if not path.name.startswith(".")}
    assert packed == package | {"dagpod-fallback.pth", "dagpod-fallback/airflow.py"}
