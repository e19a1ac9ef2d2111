#!/usr/bin/env bash
# Installs the real servers that the integration tests start. Needs micromamba and Python 3.11 or later.
# Running it again installs only what is missing.
set -euo pipefail

root="${YEANAY_SERVERS_DIR:-$HOME/.cache/yeanay-ci}"
mkdir -p "$root"

# Each gets a prefix of its own: beside llama.cpp's libraries, Ollama crashes on loading a model.
conda_program() {
  local prefix="$root/$1" program="$2" package="$3"
  "$prefix/bin/$program" "${4:---version}" >/dev/null 2>&1 && return
  rm -rf "$prefix"
  micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge "$package"
}

strands() {
  local venv="$root/strands"
  [ -x "$venv/bin/strands-decider" ] && return
  rm -rf "$venv"
  python3 -m venv "$venv"
  # Pinned and first, so that a CPU build is taken where pip is set up with one.
  "$venv/bin/pip" install --quiet torch==2.13.0
  "$venv/bin/pip" install --quiet strands-decider==0.2.0
}

conda_program llama llama-server 'llama.cpp=9222=cpu*'
conda_program ollama ollama 'ollama=0.24=cpu*'
# For the frameworks that do not run on Node 20.
conda_program node node 'nodejs=22'
conda_program nginx nginx nginx -v
# For the managed model, whose installer runs uv.
conda_program uv uv uv
conda_program python python3.12 python=3.12
strands
echo "The servers are in $root"
