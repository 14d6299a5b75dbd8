# shellcheck shell=bash source-path=tests/lab source-path=tests/lab/lib
# The start of each program in scripts/, which defines `usage` first.
. "$(dirname "${BASH_SOURCE[0]}")/common.sh"
. "$LAB_SOURCE/lib/roots.sh"
. "$LAB_SOURCE/lib/tools.sh"
. "$LAB_SOURCE/lib/toolbox.sh"
. "$LAB_SOURCE/lib/builds.sh"
. "$LAB_SOURCE/lib/container.sh"

lab() { "$LAB_SOURCE/lab" "$@"; }

refuse_usage() {
  say "$1"
  usage >&2
  exit 2
}

# Takes --help and --release, and leaves the rest in OPERANDS.
read_options() {
  OPERANDS=()
  while (($#)); do
    case $1 in
      -h | --help) usage && exit ;;
      --release=*) LAB_RELEASE=${1#*=} ;;
      --release) LAB_RELEASE=${2:-} && shift ;;
      -*) refuse_usage "unknown option $1" ;;
      *) OPERANDS+=("$1") ;;
    esac
    shift || true
  done
  [[ $LAB_RELEASE =~ ^(bookworm|trixie)$ ]] || refuse_usage "the release is bookworm or trixie, not '$LAB_RELEASE'"
  export AGENTUSER_LAB_RELEASE=$LAB_RELEASE
}

read_options_alone() {
  read_options "$@"
  ((${#OPERANDS[@]} == 0)) || refuse_usage "unexpected argument ${OPERANDS[0]}"
}

# Starts a function as a job with a process group of its own, which clean_up can end as a whole.
in_background() {
  set -m
  "$@" </dev/null &
  set +m
}

# Labs whose names start with this are this run's.
OWN_LAB=run$$

clean_up() {
  local job directory
  trap '' INT TERM
  for job in $(jobs -pr); do kill -- "-$job" 2>/dev/null || true; done
  wait
  for directory in "$LAB_CACHE/labs/$OWN_LAB"-*; do remove_container "${directory##*/}"; done
  close_toolbox
}

begin() {
  require_root "$1"
  trap clean_up EXIT
  trap 'exit 130' INT
  trap 'exit 143' TERM HUP
}

fetch_lab() {
  workstation_layers >/dev/null
  fetch_tools
}

# Runs a function that builds, in the kept directory, while the lab's downloads run.
prepare_lab_and_build() {
  local fetching
  install_on_host mmdebstrap systemd-container e2fsprogs
  in_background fetch_lab
  fetching=$!
  open_toolbox
  in_kept_build "$1"
  wait "$fetching"
}

fetch_packages() {
  local directory=$1 workstation=$2
  download_packages "$WORK/$3" "$workstation" "$workstation/var/lib/dpkg/status" "${@:4}"
  mv "$WORK/$3/archives" "$directory"
}

# Prints the directory of the packages of packages/NAME.txt.
archives_of() {
  local workstation packages
  workstation=$(debian_root workstation)
  mapfile -t packages < <(package_list "$1")
  cached "$1-$LAB_RELEASE" "$workstation ${packages[*]}" fetch_packages "$workstation" "$1" "${packages[@]}"
}

# install_packages LAB NAME
install_packages() {
  local archives
  archives=$(archives_of "$2")
  tar -c -C "$archives" . | lab exec "$1" tar -x -C /var/cache/apt/archives
  lab exec "$1" sh -c 'DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends /var/cache/apt/archives/*.deb'
}

prepare_package_and_lab() {
  prepare_lab_and_build build_lab_packages
  publish_packages
}
