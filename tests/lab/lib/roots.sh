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
