#!/usr/bin/env bash
# Lints, type-checks and tests the Python trainer.
set -euo pipefail
cd "$(dirname "$0")"

.venv/bin/ruff check
.venv/bin/ruff format --check
.venv/bin/mypy
.venv/bin/pytest --quiet
