#!/usr/bin/env bash
# Installs the trainer's pinned dependencies into training/.venv. Needs Python 3.11 or later.
set -euo pipefail
cd "$(dirname "$0")"

python3 -m venv .venv
.venv/bin/pip install --quiet --requirement requirements.txt
echo "The trainer is installed."
