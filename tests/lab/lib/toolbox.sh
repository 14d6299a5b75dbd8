# shellcheck shell=bash
# The toolbox: a Debian root with the compilers, linters and emulator. Installing those on the host
# would upgrade its PAM and add groups to it.

# The warnings are chosen for GCC; the package's own build has them on.
# shellcheck disable=SC2034 # For the scripts.
SANITIZER_FLAGS='-w -fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS'

# Prints the Build-Depends of a source tree, one a line, each with its version and profile.
build_depends() {
  sed -n '/^Build-Depends:/,/^[^ ]/s/^ //p' "$1/packaging/debian/control" | tr -d , | grep -v debhelper-compat
}

# Prints the least that a root needs to build the package through in_toolbox, one package a line.
build_requirements() {
  printf '%s\n' build-essential debhelper iproute2
  build_depends "$CHECKOUT" | grep -Fv '<!nocheck>' | cut -d' ' -f1
}

# Prints the directory of the toolbox for a source tree.
toolbox_root() {
  local libraries
  mapfile -t libraries < <(build_depends "$1" | cut -d' ' -f1)
  debian_root toolbox "${libraries[@]}"
}

# Makes WORK, a directory for this run alone, with a copy of the sources in it.
open_work() {
  install -d -m 0700 "$LAB_CACHE"
  WORK=$(mktemp -d "$LAB_CACHE/work.XXXXXX")
  BUILD_TREE=$WORK/build
  mkdir -p "$WORK"/{root,build/agentuser}
  install -d -m 1777 "$WORK/tmp"
  tar -c -C "$CHECKOUT" --exclude=./.git --exclude=./build --exclude=node_modules --mode=a+rX,go-w . |
    tar -x -C "$WORK/build/agentuser" --no-same-owner
}

open_toolbox() {
  TOOLBOX=$(toolbox_root "$CHECKOUT")
  open_work
}

close_toolbox() { if [[ ${WORK:-} ]]; then rm -rf --one-file-system "$WORK"; fi; }

# Runs a command in BUILD_TREE/agentuser, without a network. What it starts ends with it.
in_toolbox() {
  # shellcheck disable=SC2016 # The inner shell expands them.
  unshare --mount --net --pid --fork --kill-child sh -ec '
    toolbox=$1 work=$2 cache=$3 tree=$4; shift 4
    mount -t tmpfs tmpfs "$work/root"
    cd "$work/root"
    mkdir upper scratch merged
    mount -t overlay overlay -o "lowerdir=$toolbox,upperdir=upper,workdir=scratch" merged
    cd merged
    mkdir build lab
    mount --bind "$tree" build
    mount --bind "$work/tmp" tmp
    mount --bind "$cache" lab
    mount --rbind /dev dev
    mount -t proc proc proc
    exec env -i PATH=/usr/sbin:/usr/bin LANG=C.UTF-8 HOME=/tmp \
      chroot . sh -ec "ip link set lo up; cd /build/agentuser; \"\$@\"" sh "$@"
  ' sh "$TOOLBOX" "$WORK" "$LAB_CACHE" "$BUILD_TREE" "$@"
}

# Runs a command, and shows its output only if it fails.
quietly() {
  local log
  log=$(mktemp "$WORK/log.XXXXXX")
  "$@" >"$log" 2>&1 </dev/null && return
  grep -vE '^\[[0-9]+/[0-9]+\] ' "$log" | cut -c1-400 | tail -n 150 >&2
  return 1
}
