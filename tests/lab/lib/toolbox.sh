# shellcheck shell=bash
# The toolbox: a Debian root with the compilers, linters and emulator. Installing those on the host
# would upgrade its PAM and add groups to it.

# Sanitizers give GCC's warnings false alarms; the package's own build has them on.
# shellcheck disable=SC2034 # For the scripts.
SANITIZER_FLAGS='-w -fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS'

toolbox_root() {
  local libraries
  mapfile -t libraries < <(sed -n '/^Build-Depends:/,/^[^ ]/s/^ \([^ ,]*\).*/\1/p' \
    "$CHECKOUT/packaging/debian/control" | grep -v debhelper-compat)
  debian_root toolbox "${libraries[@]}"
}

# Makes WORK, a directory for this run alone, with a copy of the sources in it. Every build starts clean.
open_toolbox() {
  TOOLBOX=$(toolbox_root)
  WORK=$(mktemp -d "$LAB_CACHE/work.XXXXXX")
  mkdir -p "$WORK"/{root,build/agentuser}
  install -d -m 1777 "$WORK/tmp"
  tar -c -C "$CHECKOUT" --exclude=./.git --exclude=./build --exclude=node_modules --mode=a+rX,go-w . |
    tar -x -C "$WORK/build/agentuser" --no-same-owner
  # shellcheck disable=SC2034 # For the scripts.
  BUILT=$WORK/build/agentuser/plain
}

close_toolbox() { if [[ ${WORK:-} ]]; then rm -rf --one-file-system "$WORK"; fi; }

# Runs a command in the copy of the sources, without a network. What it starts ends with it.
in_toolbox() {
  # shellcheck disable=SC2016 # The inner shell expands them.
  unshare --mount --net --pid --fork --kill-child sh -ec '
    toolbox=$1 work=$2 cache=$3; shift 3
    mount -t tmpfs tmpfs "$work/root"
    cd "$work/root"
    mkdir upper scratch merged
    mount -t overlay overlay -o "lowerdir=$toolbox,upperdir=upper,workdir=scratch" merged
    cd merged
    mkdir build lab
    mount --bind "$work/build" build
    mount --bind "$work/tmp" tmp
    mount --bind "$cache" lab
    mount --rbind /dev dev
    mount -t proc proc proc
    exec env -i PATH=/usr/sbin:/usr/bin LANG=C.UTF-8 HOME=/tmp \
      /usr/sbin/chroot . sh -ec "ip link set lo up; cd /build/agentuser; \"\$@\"" sh "$@"
  ' sh "$TOOLBOX" "$WORK" "$LAB_CACHE" "$@"
}

# Runs a command, and shows its output only if it fails.
quietly() {
  local log
  log=$(mktemp "$WORK/log.XXXXXX")
  "$@" >"$log" 2>&1 </dev/null && return
  grep -vE '^\[[0-9]+/[0-9]+\] ' "$log" | cut -c1-400 | tail -n 150 >&2
  return 1
}

# Builds PACKAGE and COCKPIT_PACKAGE, and leaves copies in build/packages.
build_package() {
  local packages=$CHECKOUT/build/packages
  say "building the package for $LAB_RELEASE"
  cp -r "$WORK/build/agentuser/packaging/debian" "$WORK/build/agentuser/"
  quietly in_toolbox env DEB_BUILD_OPTIONS='nocheck noautodbgsym' DEB_BUILD_PROFILES=nocheck \
    dpkg-buildpackage --build=binary --no-sign --no-pre-clean || die 'the package does not build'
  # shellcheck disable=SC2034 # For the scripts.
  PACKAGE=$(echo "$WORK"/build/agentuser_*.deb) COCKPIT_PACKAGE=$(echo "$WORK"/build/cockpit-agentuser_*.deb)
  mkdir -p "$packages"
  rm -f "$packages"/*.deb
  cp "$WORK"/build/*.deb "$packages/"
  # So that the checkout's owner can still remove build/.
  chown --no-dereference --reference="$CHECKOUT" "$CHECKOUT/build" "$packages" "$packages"/*.deb
}
