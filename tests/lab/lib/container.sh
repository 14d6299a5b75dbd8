# shellcheck shell=bash
# Disposable containers. All of a container's mounts are in a mount namespace of its own, so they and
# its loop device go when its last process does. Only its cgroups and its directory need removing.

lab_directory() {
  [[ $1 =~ ^[a-z0-9][a-z0-9-]{0,39}$ ]] || die "a lab's name is up to 40 small letters, digits and dashes, not '$1'"
  echo "$LAB_CACHE/labs/$1"
}

unified_tree() { findmnt --noheadings --first-only --types cgroup2 --output TARGET; }

# nspawn needs the unified tree and, on a host that has it, systemd's named one.
lab_cgroups() {
  local tree
  for tree in $(unified_tree) $(findmnt -n -f -t cgroup -O name=systemd -o TARGET); do
    echo "$tree/agentuser-lab-$1"
  done
}

# Becomes the container. Call it only in a new mount namespace.
boot_container() {
  local name=$1 layers=$2 directory cgroup disk
  shift 2
  directory=$(lab_directory "$name")
  disk=$directory/disk
  for cgroup in $(lab_cgroups "$name"); do
    mkdir "$cgroup"
    echo $$ >"$cgroup/cgroup.procs"
  done
  mkdir "$disk" "$directory/root"
  mke2fs -q -t ext4 -O ^has_journal -m 0 "$disk.img" 24G
  mount -o loop,nobarrier,noinit_itable "$disk.img" "$disk"
  mkdir "$disk"/{upper,work,home,srv,state}
  mount -t overlay overlay -o "lowerdir=$layers,upperdir=$disk/upper,workdir=$disk/work" "$directory/root"
  # Keeps what nspawn leaves in /run off the host.
  mount -t tmpfs tmpfs /run
  # An overlay cannot be id-mapped, hence the three binds.
  SYSTEMD_NSPAWN_UNIFIED_HIERARCHY=1 SYSTEMD_SECCOMP=0 exec systemd-nspawn --boot --quiet \
    --directory="$directory/root" --machine="$name" --hostname=workstation --register=no --keep-unit \
    --private-network --capability=all --console=read-only --resolv-conf=off --timezone=off --link-journal=no \
    --bind="$disk/home:/home" --bind="$disk/srv:/srv" --bind="$disk/state:/var/lib/agentuser" \
    --bind-ro="${layers%:*}:/lab/layers/top" --bind-ro="${layers#*:}:/lab/layers/base" \
    --bind-ro="$CHECKOUT:/lab/source" "$@"
}

# Prints the host's pid for the container's init, or nothing.
container_init() {
  local processes
  processes=$(unified_tree)/agentuser-lab-$1/payload/init.scope/cgroup.procs
  [[ -e $processes ]] || return 0
  xargs -I{} grep -lsP '^NSpid:.*\t1$' /proc/{}/status <"$processes" | cut -d/ -f3 || true
}

enter_container() {
  local init
  init=$(container_init "$1")
  [[ $init ]] || die "no lab called $1 is running"$'\n'"  try: tests/lab/lab up $1"
  shift
  env -i HOME=/root USER=root LOGNAME=root LANG=C.UTF-8 TERM="${TERM:-dumb}" \
    PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin nsenter --target "$init" --all --root --wd "$@"
}

# The scope makes the command one of the container's own processes, for systemd and polkit.
in_container() { enter_container "$1" systemd-run --scope --quiet --collect --property=TasksMax=infinity -- "${@:2}"; }

container_has_booted() {
  [[ $(container_init "$1") ]] && enter_container "$1" systemctl --quiet is-active multi-user.target 2>/dev/null
}

start_container() {
  local name=$1 directory layers tool binds=() deadline
  directory=$(lab_directory "$name")
  install_on_host systemd-container e2fsprogs
  layers=$(workstation_layers)
  for tool in "${LAB_TOOLS[@]}"; do binds+=("--bind-ro=$(tool_directory "$tool"):/lab/tools/$tool"); done
  mkdir -p "$directory"
  setsid unshare --mount "$LAB_SOURCE/lab" boot "$name" "$layers" "${binds[@]}" \
    >"$directory/console.log" 2>&1 </dev/null &
  deadline=$((SECONDS + 120))
  until container_has_booted "$name"; do
    if [[ ! -d /proc/$! ]] || ((SECONDS > deadline)); then
      tail -n 20 "$directory/console.log" >&2
      die "the lab did not boot"
    fi
    sleep 0.2
  done
  enter_container "$name" systemctl is-system-running --wait >/dev/null || {
    enter_container "$name" journalctl --no-pager --priority=warning >&2
    die "a service failed while the lab booted"
  }
}

remove_container() {
  local name=$1 directory cgroup
  directory=$(lab_directory "$name")
  cgroup=$(unified_tree)/agentuser-lab-$name
  if [[ -d $cgroup ]]; then
    echo 1 >"$cgroup/cgroup.kill"
    local deadline=$((SECONDS + 120))
    while grep -q 'populated 1' "$cgroup/cgroup.events"; do
      ((SECONDS < deadline)) || die "the processes in $cgroup do not end"
      sleep 0.1
    done
  fi
  for cgroup in $(lab_cgroups "$name"); do
    if [[ -d $cgroup ]]; then find "$cgroup" -depth -type d -delete; fi
  done
  rm -rf --one-file-system "$directory"
}
