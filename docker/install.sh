#!/bin/sh
# Usage: install.sh ENVIRONMENT SOURCE [TORCH_INDEX]
set -eu
environment=$1 source=$2 torch_index=${3:-}

install() {
  "$environment/bin/pip" install --quiet --constraint "$source/constraints.txt" "$@"
}

python3 -m venv "$environment"
if [ -n "$torch_index" ]; then
  install --index-url "$torch_index" torch
fi
install "${source}[postgres]"
