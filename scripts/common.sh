# What the scripts in this folder share. Source it.
ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
VENV=$ROOT/.venv
DEMO=$ROOT/.demo
PYTHON_VERSION=$(cat "$ROOT/.python-version")
STAND_IN_PYTHON=localhost/python:$PYTHON_VERSION-slim
STAND_IN_POSTGRES=localhost/postgres:test

say() { printf '\n==> %s\n' "$*" >&2; }
die() { echo "$(basename "$0"): $*" >&2 && exit 1; }
have() { command -v "$1" >/dev/null; }
docker_answers() { have docker && docker info >/dev/null 2>&1; }

# Installs those of these Debian packages that are missing.
install_debs() {
  local package missing=()
  for package; do
    [ "$(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  say "Installing from Debian: ${missing[*]}"
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -yqq --no-install-recommends "${missing[@]}" >/dev/null
}
