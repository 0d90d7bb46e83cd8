#!/bin/sh
# install.sh FOLDER cpu|cuda: kinact, from its wheel, in a new virtual environment.
# Serving on a CPU never loads torch, so `cpu` leaves it out, and cannot train.
set -eu
source=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1

python3 -m venv "$1"
"$1/bin/pip" wheel --quiet --no-deps --wheel-dir "$work" "$source"
"$1/bin/python" - "$source/pyproject.toml" "$2" >"$work/needs.txt" <<'END'
import pathlib, sys, tomllib
project = tomllib.loads(pathlib.Path(sys.argv[1]).read_text())["project"]
extras = project["optional-dependencies"]
for need in project["dependencies"] + extras["camera"] + extras["cluster"]:
    if sys.argv[2] == "cuda" or not need.startswith("torch"):
        print(need)
END
"$1/bin/pip" install --quiet --constraint "$source/constraints.txt" --requirement "$work/needs.txt"
"$1/bin/pip" install --quiet --no-deps "$work"/kinact-*.whl
