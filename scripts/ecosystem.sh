#!/usr/bin/env bash
# Checks each git repository in a folder, and its last changes to Ceph, and prints what differs from the former run:
#   ecosystem.sh STOWGATE FOLDER
# COMMITS is how many changes of each repository are judged. The findings are kept in .ecosystem. It needs jq.
set -euo pipefail
[[ -d ${2:-} ]] || { echo "set REPOSITORIES to a folder of git repositories" >&2 && exit 1; }
stowgate=$(realpath "$1") folder=$(realpath "$2")
results=$(dirname "$0")/../.ecosystem
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# report LABEL [FLAG...]: a line for each finding and each error in the current folder.
report() {
  { "$stowgate" check . --output json "${@:2}" 2>/dev/null || [[ $? -le 2 ]]; } | jq -r --arg place "$1" '
    (.findings[] | "\($place) \(.severity) \(.rule) \(.file):\(.line) \(.field): \(.message)"),
    (.errors[]? | "\($place) error \(.file) \(.message)")'
}

for repository in "$folder"/*/; do
  name=$(basename "$repository")
  git clone --quiet --shared "$repository" "$scratch/$name"
  (
    cd "$scratch/$name"
    report "$name"
    for commit in $(git rev-list --min-parents=1 --max-parents=1 --max-count="${COMMITS:-20}" HEAD -- '*rook*' '*ceph*'); do
      git checkout --quiet --force "$commit"
      report "$name@${commit:0:8}" --since HEAD^
    done
  )
  rm -rf "${scratch:?}/$name"
done >"$scratch/findings.txt"

mkdir -p "$results"
touch "$results/findings.txt"
diff "$results/findings.txt" "$scratch/findings.txt" >"$scratch/differences" && echo "nothing differs from the former run"
grep '^[<>]' "$scratch/differences" || true
mv "$scratch/findings.txt" "$results/findings.txt"
