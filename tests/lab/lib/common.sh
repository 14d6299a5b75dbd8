# shellcheck shell=bash
# What every lab script needs: where things are, messages, and the host's own few packages.

set -euo pipefail
shopt -s inherit_errexit nullglob

LAB_SOURCE=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
CHECKOUT=$(realpath "$LAB_SOURCE/../..")
LAB_CACHE=${AGENTUSER_LAB_CACHE:-/var/cache/agentuser-lab}
LAB_RELEASE=${AGENTUSER_LAB_RELEASE:-bookworm}
export LAB_SOURCE CHECKOUT
umask 022

say() { printf '%s: %s\n' "${0##*/}" "$*" >&2; }

die() {
  say "$@"
  exit 1
}

require_root() {
  ((EUID == 0)) || die "needs root, because $1"$'\n'"  try: sudo $0"
}

is_installed() { [[ $(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null) == installed ]]; }

# Installs those of the packages that are missing, and upgrades nothing that it need not: an upgrade
# of systemd or PAM would change the accounts and the logins of the machine that runs the tests.
install_on_host() {
  local package version missing=()
  for package; do
    is_installed "$package" && continue
    if [[ $package == systemd-container ]] && is_installed systemd; then
      version=$(dpkg-query -W -f '${Version}' systemd)
      package+="=$version"
    fi
    missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  command -v apt-get >/dev/null || die "needs Debian or a derivative, to install: ${missing[*]}"
  say "installing on this machine: ${missing[*]}"
  # One unreachable third-party source fails the update, but need not fail the installation.
  apt-get -qq update || true
  DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends \
    -o APT::Get::Upgrade-By-Source-Package=false -o DPkg::Lock::Timeout=300 "${missing[@]}" >/dev/null ||
    die "cannot install ${missing[*]}"
}

# Prints the cache entry NAME-KEY, after making it with `BUILDER DIRECTORY ARGUMENT...` if it is not
# there. An entry appears whole or not at all, and two callers never make the same one.
cached() {
  local name=$1 key=$2 builder=$3 entry
  shift 3
  entry=$LAB_CACHE/$name-$(sha256sum <<<"$key" | cut -c1-12)
  if [[ ! -d $entry ]]; then
    # Roots hold setuid programs that never get security updates, so keep other users out.
    install -d -m 0700 "$LAB_CACHE"
    {
      flock 8
      if [[ ! -d $entry ]]; then make_entry "$entry" "$builder" "$@"; fi
    } 8>"$entry.lock"
  fi
  echo "$entry"
}

make_entry() {
  local entry=$1 builder=$2
  shift 2
  say "making ${entry##*/} for the cache"
  rm -rf --one-file-system "$entry.partial"
  # As a job, because `set -e` would not hold inside a condition.
  "$builder" "$entry.partial" "$@" >"$entry.log" 2>&1 </dev/null &
  if ! wait $!; then
    tail -n 20 "$entry.log" >&2
    die "cannot make ${entry##*/}; the whole log is in $entry.log"
  fi
  mv "$entry.partial" "$entry"
}
