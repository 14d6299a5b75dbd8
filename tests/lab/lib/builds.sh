# shellcheck shell=bash
# The packages, and the build directories that the cache keeps for each checkout and release.
#
# A run never tests anything in a kept directory. It locks the directory, updates it from its own copy of the
# sources, builds, and copies the results to WORK. So a later run cannot change what an earlier one is testing.

# The build directories of the package, the system tests and the unit tests, and the package's staging area.
BUILD_DIRECTORIES=(build plain sanitized debian)

# build_packages [VARIABLE=VALUE...]: builds the Debian packages in BUILD_TREE, from an empty staging area.
build_packages() {
  rm -rf "$BUILD_TREE/agentuser/debian" "$BUILD_TREE"/*.{deb,buildinfo,changes}
  cp -r "$BUILD_TREE/agentuser/packaging/debian" "$BUILD_TREE/agentuser/"
  # Ubuntu turns on link-time optimisation, which Debian does not and so no test covers.
  quietly in_toolbox env DEB_BUILD_OPTIONS='nocheck noautodbgsym optimize=-lto' DEB_BUILD_PROFILES=nocheck "$@" \
    dpkg-buildpackage --build=binary --no-sign --no-pre-clean || die 'the package does not build'
}

# Sets PACKAGE and COCKPIT_PACKAGE to this run's packages, and leaves copies in build/packages.
publish_packages() {
  local packages=$CHECKOUT/build/packages
  # shellcheck disable=SC2034 # For the scripts.
  PACKAGE=$(echo "$WORK"/build/agentuser_*.deb) COCKPIT_PACKAGE=$(echo "$WORK"/build/cockpit-agentuser_*.deb)
  mkdir -p "$packages"
  # shellcheck disable=SC2094 # The directory is opened only to lock it.
  {
    flock 9
    rm -f "$packages"/*.deb
    cp "$WORK"/build/*.deb "$packages/"
    # So that the checkout's owner can still remove build/.
    chown --no-dereference --reference="$CHECKOUT" "$CHECKOUT/build" "$packages" "$packages"/*.deb
  } 9<"$packages"
}

# Builds the packages for real use: from nothing, and fully compressed.
build_release_packages() {
  build_packages
  publish_packages
}

# Builds the same files for the lab, with less work. Call it through in_kept_build.
build_lab_packages() {
  say "building the package for $LAB_RELEASE"
  # dwz only shrinks debugging information, which dh_strip then discards.
  mkdir -p "$WORK/tmp/skipped"
  ln -sf /usr/bin/true "$WORK/tmp/skipped/dh_dwz"
  build_packages PATH=/tmp/skipped:/usr/sbin:/usr/bin DPKG_DEB_COMPRESSOR_TYPE=gzip DPKG_DEB_COMPRESSOR_LEVEL=1
  cp "$BUILD_TREE"/*.deb "$WORK/build/"
}

# find_sources DIRECTORY EXPRESSION...: runs find on a source tree, without its build directories, and sorts the
# output. The expression must end each line with a NUL.
find_sources() {
  local name skipped=()
  for name in "${BUILD_DIRECTORIES[@]}"; do skipped+=(-path "./$name" -prune -o); done
  (cd "$1" && find . -mindepth 1 "${skipped[@]}" "${@:2}") | LC_ALL=C sort -z
}

# only_in DIRECTORY OTHER EXPRESSION...: prints the lines that find_sources gives for the first tree alone.
only_in() {
  find_sources "$1" "${@:3}" >"$WORK/first.list"
  find_sources "$2" "${@:3}" >"$WORK/second.list"
  LC_ALL=C comm -z -23 "$WORK"/{first,second}.list
}

# Makes the tree KEPT equal to the tree NEW. Files are compared by content, and one that differs gets the present
# time, because git and editors can give a changed file a time that ninja would take for old.
sync_sources() (
  local new=$1 kept=$2 header
  cd "$kept"
  # Ninja does not notice when a new header hides another of the same name, so mark the other as changed.
  only_in "$new" . -name '*.h' -printf '%p\0' | while read -rd '' header; do
    find_sources . -name "${header##*/}" -exec touch {} +
  done
  only_in . "$new" -printf '%y %m %p\0' | cut -z -d' ' -f3- | xargs -0 rm -rf --
  only_in . "$new" -type f -exec sha256sum --zero {} + | cut -z -d' ' -f3- | xargs -0 rm -f --
  tar -c -C "$new" . | tar -x --skip-old-files --touch
)

# Prints what a build depends on and ninja cannot see: the compilers and libraries, where symlinks lead, and which
# templates exist, because CMake never removes a file that it once generated.
untracked_inputs() {
  stat --format='%n %i %Y' "$TOOLBOX"
  find_sources "$WORK/build/agentuser" \( -type l -o -name '*.in' \) -printf '%p %l\0' | tr '\0' '\n'
}

remove_builds_of_deleted_checkouts() {
  local kept
  for kept in "$LAB_CACHE"/builds/*/; do
    kept=${kept%/}
    {
      if flock --nonblock 9 && [[ ! -d $(cat "$kept/checkout" 2>/dev/null) ]]; then
        rm -rf --one-file-system "$kept"
      fi
    } 9>"$kept.lock"
  done
}

# Runs a function with BUILD_TREE set to this checkout's kept directory, locked and with this run's sources.
in_kept_build() {
  local kept inputs name BUILD_TREE
  kept=$LAB_CACHE/builds/$LAB_RELEASE-$(sha256sum <<<"$CHECKOUT" | cut -c1-12)
  BUILD_TREE=$kept/build
  inputs=$(untracked_inputs)
  mkdir -p "$LAB_CACHE/builds"
  remove_builds_of_deleted_checkouts
  # The compilers inherit the lock, so it is held until they have ended, even if this script is killed.
  {
    flock --nonblock 9 || { say 'waiting for another build of this checkout' && flock 9; }
    if [[ $(cat "$kept/inputs" 2>/dev/null) != "$inputs" ]]; then
      rm -f "$kept/inputs"
      rm -rf --one-file-system "$kept"
      mkdir -p "$BUILD_TREE/agentuser"
      echo "$CHECKOUT" >"$kept/checkout"
      echo "$inputs" >"$kept/inputs"
    fi
    sync_sources "$WORK/build/agentuser" "$BUILD_TREE/agentuser"
    # CMake would keep old flags and defaults. Ninja still compiles only what has a new input or command.
    for name in "${BUILD_DIRECTORIES[@]}"; do rm -f "$BUILD_TREE/agentuser/$name/CMakeCache.txt"; done
    "$@"
  } 9>"$kept.lock"
}

# The release that the area upgrade_live starts from.
PREVIOUS_VERSION=0.1.0
PREVIOUS_COMMIT=13a5efd93102a34eada402c08158c011314551dd

require_previous_commit() {
  git -C "$CHECKOUT" cat-file -e "$PREVIOUS_COMMIT^{commit}" ||
    die "git cannot read commit ${PREVIOUS_COMMIT:0:7} here, from which release $PREVIOUS_VERSION is built"$'\n' \
      " try: git fetch --unshallow, or a full clone"
}

build_previous_package() {
  local entry=$1 BUILD_TREE=$WORK/previous TOOLBOX
  mkdir -p "$entry" "$BUILD_TREE/agentuser"
  git -C "$CHECKOUT" -c tar.umask=022 archive "$PREVIOUS_COMMIT" | tar -x -C "$BUILD_TREE/agentuser"
  TOOLBOX=$(toolbox_root "$BUILD_TREE/agentuser")
  build_packages
  cp "$BUILD_TREE"/agentuser_*.deb "$entry/agentuser.deb"
}

# Prints the path of the previous release's package.
previous_package() {
  local entry
  entry=$(cached "agentuser-$PREVIOUS_VERSION-$LAB_RELEASE" "$PREVIOUS_COMMIT" build_previous_package)
  echo "$entry/agentuser.deb"
}
