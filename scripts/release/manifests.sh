# shellcheck shell=bash disable=SC2154
# Part of release.sh, whose variables it reads: the packaged chart and the install manifest.

# Fails unless the manifests in the file run our image, and no other.
expect_image() {
  local found
  found=$(sed -n 's/^[ -]*image: *//p' "$2" | tr -d '"' | sort -u)
  [[ $found == "$repository:$version" ]] || die "$1 names the image ${found:-nowhere}, not $repository:$version"
}

package_chart() {
  local chart=$scratch/chart
  cp -R manifests/chart "$chart"
  cp LICENSE "$chart"
  # The comment above the repository tells how to build an image, and goes with it.
  sed "/^image:/,/^  repository:/{/^  #/d; s|^  repository:.*|  repository: $repository|}" \
    manifests/chart/values.yaml >"$chart/values.yaml"
  "$scripts/with-tools.sh" helm -- helm package "$chart" --destination "$out" >/dev/null
  "$scripts/with-tools.sh" helm -- helm template stowgate "$out/stowgate-$version.tgz" >"$scratch/rendered.yaml"
  expect_image "the chart" "$scratch/rendered.yaml"
}

write_install_manifest() {
  mkdir "$scratch/overlay"
  cat >"$scratch/overlay/kustomization.yaml" <<YAML
resources: [../tree/manifests]
images: [{name: stowgate, newName: "$repository"}]
YAML
  {
    echo "# Stowgate $version, in the namespace stowgate-system. It needs cert-manager."
    echo "# It only judges. To have a family reconciled, use the chart or the kustomization's components."
    "$scripts/with-tools.sh" kubectl -- kubectl kustomize "$scratch/overlay"
  } >"$out/install.yaml"
  expect_image install.yaml "$out/install.yaml"
}
