# shellcheck shell=bash
# Functions that make base images without a registry.

# debian_layer OUTPUT PACKAGES [MMDEBSTRAP-OPTION...]
# Packs a minimal system from the host's apt mirror, of the release in SUITE or else the host's.
debian_layer() {
  local output=$1 packages=$2 origin release sources
  # shellcheck source=/dev/null disable=SC2153
  read -r origin release < <(source /etc/os-release && echo "${NAME%% *} $VERSION_CODENAME")
  sources=$(apt_sources "$origin" "$release")
  if [[ -z $sources ]]; then
    apt-get update -qq
    sources=$(apt_sources "$origin" "$release")
  fi
  [[ -n $sources ]] || die "apt has no source for $origin $release"
  if [[ -n ${SUITE:-} ]]; then
    sources=$(grep -F " $release main" <<<"$sources" | sed "s/ $release main/ $SUITE main/")
    release=$SUITE
  fi

  # The host's own settings for a mirror that is a snapshot hold here too.
  mmdebstrap --quiet --variant=essential --format=tar --include="$packages" \
    --aptopt="$(apt-config dump | grep '^Acquire::Check-' || true)" \
    --dpkgopt='path-exclude=/usr/share/'{doc,info,locale,man}'/*' \
    "${@:3}" "$release" "$output" - <<<"$sources"
}

apt_sources() {
  # shellcheck disable=SC2016 # apt expands these.
  apt-get indextargets --format 'deb $(REPO_URI) $(RELEASE) $(COMPONENT)' \
    'Identifier: Packages' "Origin: $1" | { grep -F " $2" || true; } | sort -u
}

# write_archive FOLDER NAME CONFIG OUTPUT: turns FOLDER/layer.tar into a docker-archive.
write_archive() {
  local folder=$1 name=$2 config=$3 output=$4 digest
  digest=$(sha256sum "$folder/layer.tar" | cut -c1-64)
  cat >"$folder/config.json" <<JSON
{
  "os": "linux",
  "architecture": "$(dpkg --print-architecture)",
  "config": $config,
  "rootfs": {"type": "layers", "diff_ids": ["sha256:$digest"]},
  "history": [{"created_by": "node.sh"}]
}
JSON
  echo "[{\"Config\": \"config.json\", \"RepoTags\": [\"$name\"], \"Layers\": [\"layer.tar\"]}]" >"$folder/manifest.json"
  # Renamed last, so that an interrupted run leaves nothing that looks cached.
  tar -C "$folder" -cf "$output.part" manifest.json config.json layer.tar
  mv "$output.part" "$output"
}
