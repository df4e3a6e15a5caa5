# shellcheck shell=bash disable=SC2154
# Functions for the node's cgroup, on both versions of the interface.

cgroup_is_v2() { [[ -e /sys/fs/cgroup/cgroup.controllers ]]; }

# Moves this process into a new cgroup in each hierarchy.
cgroup_join() {
  if cgroup_is_v2; then
    # Not below the caller's, which holds processes and so cannot hand down controllers.
    mkdir "/sys/fs/cgroup/$cgroup_name"
    echo 0 >"/sys/fs/cgroup/$cgroup_name/cgroup.procs"
    return
  fi

  local controllers path hierarchy group setting
  while IFS=: read -r _ controllers path; do
    hierarchy=$(hierarchy_folder "$controllers")
    [[ -d $hierarchy ]] || continue
    # Below the caller's, so that its limits hold for the pods too.
    group=$hierarchy${path%/}/$cgroup_name
    mkdir "$group"
    if [[ $controllers == cpuset ]]; then
      for setting in cpuset.cpus cpuset.mems; do
        cat "$group/../$setting" >"$group/$setting"
      done
    fi
    echo 0 >"$group/cgroup.procs"
  done <<<"$(</proc/self/cgroup)"
}

# Mounts the hierarchies as a new cgroup namespace sees them, with the node's cgroup as their root.
cgroup_mount() {
  if cgroup_is_v2; then
    mount -t sysfs sysfs /sys
    mount -t cgroup2 cgroup2 /sys/fs/cgroup
    # The root must be empty before it can hand down controllers.
    mkdir /sys/fs/cgroup/init
    echo 0 >/sys/fs/cgroup/init/cgroup.procs
    sed 's/[^ ]\+/+&/g' /sys/fs/cgroup/cgroup.controllers >/sys/fs/cgroup/cgroup.subtree_control
    return
  fi

  local controllers hierarchy
  mount -t sysfs sysfs /sys
  mount -t tmpfs cgroup /sys/fs/cgroup
  while IFS=: read -r _ controllers _; do
    hierarchy=$(hierarchy_folder "$controllers")
    mkdir "$hierarchy"
    case $controllers in
      '') mount -t cgroup2 cgroup2 "$hierarchy" ;;
      name=*) mount -t cgroup -o "none,$controllers" cgroup "$hierarchy" ;;
      *) mount -t cgroup -o "$controllers" cgroup "$hierarchy" ;;
    esac
  done </proc/self/cgroup
}

# Kills whatever is in the node's cgroups and removes them. Fails while any is left.
cgroup_remove() {
  local group
  while read -r group; do
    find "$group" -name cgroup.procs -exec cat {} + | { grep -vx 0 || true; } | xargs -r kill -KILL || true
    find "$group" -depth -type d -exec rmdir {} + || true
  done < <(cgroup_find) 2>/dev/null
  [[ -z $(cgroup_find) ]]
}

# By name, since `up` may have been called from another cgroup, or the state folder may be gone.
cgroup_find() {
  find /sys/fs/cgroup -type d -name "$cgroup_name" -prune -print 2>/dev/null || true
}

hierarchy_folder() {
  local name=${1#name=}
  echo "/sys/fs/cgroup/${name:-unified}"
}
