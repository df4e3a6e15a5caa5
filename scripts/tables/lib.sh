# shellcheck shell=bash
# Shared by the scripts that refresh what upstream knows.
export LC_ALL=C

# write_table FILE VERSIONS ROWS
write_table() {
  printf '# For %s. Written by scripts/tables/%s.\n%s\n' "$2" "${0##*/}" "$3" >"$(dirname "$0")/../../src/kinds/$1"
}

# rook_releases CLONE MINOR: the last release of each minor version from 1.MINOR on.
rook_releases() {
  git -C "$1" tag | grep -E '^v1\.[0-9]+\.[0-9]+$' | sort -V |
    awk -F. -v first="$2" '$2 >= first { if ($2 != minor && last) print last; minor = $2; last = $0 } END { print last }'
}

# The first and the last of the releases, in words.
span_of() {
  echo "Rook $(head -n 1 <<<"$1") to $(tail -n 1 <<<"$1")"
}

minor_of() {
  cut -d. -f2 <<<"$1"
}
