# shellcheck shell=bash
# Debian roots, made once for each release and package list.

# Prints the packages of packages/NAME.txt for this release and architecture.
package_list() {
  sed -e 's/#.*//' -e "s/^$LAB_RELEASE://" -e "s/^$(dpkg --print-architecture)://" -e '/^[a-z0-9]*:/d' \
    "$LAB_SOURCE/packages/$1.txt" | xargs -n1
}

bootstrap() {
  local root=$1 packages=$2
  install_on_host mmdebstrap
  # shellcheck disable=SC2016 # mmdebstrap expands $1 in its hooks.
  unshare --mount mmdebstrap --mode=root --variant=apt --format=directory \
    --include="$(paste -sd, <<<"$packages")" \
    --dpkgopt=force-unsafe-io \
    --dpkgopt='path-exclude=/usr/share/doc/*' --dpkgopt='path-include=/usr/share/doc/agentuser*' \
    --dpkgopt='path-exclude=/usr/share/man/*/*.gz' --dpkgopt='path-include=/usr/share/man/*/*agentuser*' \
    --dpkgopt='path-exclude=/usr/share/locale/*' \
    --essential-hook='echo "man-db man-db/auto-update boolean false" | chroot "$1" debconf-set-selections' \
    "$LAB_RELEASE" "$root"
}

# bootstrap_like_host ROOT PACKAGE...: makes a root of whatever distribution and release this machine's apt uses.
bootstrap_like_host() {
  local root=$1
  shift
  # The root gets this machine's package lists too, because mmdebstrap's own update gives up on any broken source.
  # No suite is named: a derivative's own name for its release may not be that of the archive it builds on.
  # shellcheck disable=SC2016 # mmdebstrap expands $1 in its hooks.
  unshare --mount mmdebstrap --mode=root --variant=apt --format=directory --skip=update \
    --include="$(IFS=, && echo "$*")" --dpkgopt=force-unsafe-io \
    --setup-hook='for path in /etc/apt/sources.list* /etc/apt/preferences* /etc/apt/auth.conf* /var/lib/apt/lists; do
        if [ -e "$path" ]; then cp -RLp --parents "$path" "$1"; fi
      done
      env -u APT_CONFIG apt-config dump Acquire >"$1/etc/apt/apt.conf.d/50host"' \
    '' "$root" ''
}

# download_packages DIRECTORY ROOT STATUS PACKAGE...: fetches from ROOT's sources, with this machine's apt, what a
# system with the dpkg status file STATUS lacks of the packages and their dependencies.
download_packages() {
  local directory=$1 root=$2 status=$3 apt
  shift 3
  mkdir -p "$directory"/{lists,archives}/partial
  apt=(apt-get -q -o APT::Sandbox::User=root -o "Dir::State::Lists=$directory/lists" -o "Dir::Cache=$directory"
    -o "Dir::State::status=$status" -o "Dir::Etc::SourceList=$root/etc/apt/sources.list" -o Dir::Etc::SourceParts=-
    -o "Dir::Etc::TrustedParts=$root/etc/apt/trusted.gpg.d" -o Debug::NoLocking=true)
  "${apt[@]}" update --error-on=any
  "${apt[@]}" install --yes --download-only --no-install-recommends "$@"
}

# Prints the directory of the root for packages/NAME.txt, plus any further packages given.
debian_root() {
  local name=$1 packages
  shift
  packages=$({ package_list "$name" && printf '%s\n' "$@"; } | grep . | LC_ALL=C sort -u)
  cached "$name-$LAB_RELEASE" "$packages" bootstrap "$packages"
}

provision() {
  local layer=$1 base=$2
  mkdir -p "$layer"/{files/lab,work,root}
  cp -r "$LAB_SOURCE/guest" "$layer/files/lab/"
  chmod -R a+rX "$layer/files/lab"
  # shellcheck disable=SC2016 # The inner shell expands them.
  unshare --mount sh -ec '
    mount -t overlay overlay -o "lowerdir=$2,upperdir=$1/files,workdir=$1/work" "$1/root"
    mount -t proc proc "$1/root/proc"
    env -i PATH=/usr/sbin:/usr/bin chroot "$1/root" /lab/guest/provision' sh "$layer" "$base"
}

# Prints the workstation's directories, as the lowerdir option of an overlay takes them.
workstation_layers() {
  local base guest layer
  base=$(debian_root workstation)
  guest=$(cd "$LAB_SOURCE/guest" && find . -type f -exec sha256sum {} + | sort)
  layer=$(cached "provisioned-$LAB_RELEASE" "$base $guest" provision "$base")
  echo "$layer/files:$base"
}
