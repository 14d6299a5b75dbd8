# shellcheck shell=bash
# What the parts of the benchmark share.
set -euo pipefail
shopt -s inherit_errexit

fail() {
  echo "bench: $*" >&2
  exit 1
}

median() { sort -g | awk '{ value[NR] = $1 } END { print (value[int((NR + 1) / 2)] + value[int(NR / 2) + 1]) / 2 }'; }

# record NAME COMMAND...: runs a command that ends in hyperfine and its arguments, and adds the times to NAME's.
record() {
  mkdir -p ~/times
  "${@:2}" --shell=none --style=none --export-json /dev/stdout 2>~/times/errors |
    jq --slurp 'last.results[0].times[] * 1000' >>~/times/"$1" || fail "$1: $(cat ~/times/errors)"
}

milliseconds() { median <~/times/"$1"; }

# row WORK OURS PEER THEIRS UNIT BOUND: BOUND is "<= N" or ">= N" for the ratio, "< N" for OURS itself, or "none".
row() {
  awk -v work="$1" -v ours="$2" -v peer="$3" -v theirs="$4" -v unit="$5" -v bound="$6" '
    function shown(value) { return sprintf(value < 100 ? "%.1f %s" : "%.0f %s", value, unit) }
    BEGIN {
      ratio = ours / theirs
      split(bound, part, " ")
      met = part[1] == "<=" ? ratio <= part[2] : ratio >= part[2]
      target = (part[1] == "<=" ? "at most " : "at least ") part[2]
      if (part[1] == "<") {
        met = ours < part[2]
        target = "under " part[2] " " unit
      }
      target = target (met ? ": met" : ": **missed**")
      printf "| %s | %s | %s | %s | %.2f | %s |\n", work, shown(ours), peer, shown(theirs), ratio,
        bound == "none" ? "none" : target
    }'
}

# time_row WORK OUR_NAME PEER PEER_NAME BOUND
time_row() { row "$1" "$(milliseconds "$2")" "$3" "$(milliseconds "$4")" ms "$5"; }

# make_tree DIRECTORY FILES: small files, 50 to a directory, two levels deep.
make_tree() {
  python3 - "$@" <<'END'
import os, sys
for number in range(int(sys.argv[2])):
    directory = f"{sys.argv[1]}/{number // 2500}/{number // 50}"
    if number % 50 == 0:
        os.makedirs(directory)
    with open(f"{directory}/{number}.txt", "w") as file:
        file.write(str(number))
END
  sync --file-system "$1"
}

# write_sources DIRECTORY: twelve C files, which COMPILE builds afresh.
# shellcheck disable=SC2016 # The dollar signs are make's.
write_sources() (
  cd "$1"
  for number in {1..12}; do
    printf '#include <%s.h>\n' stdio stdlib string pthread signal >"part$number.c"
    for function in {1..20}; do
      echo "int f${number}_$function(char* s) { return printf(\"%s\", s) + (int)strlen(s) * $function; }"
    done >>"part$number.c"
  done
  printf 'CFLAGS = -O2\nall: $(patsubst %%.c,%%.o,$(wildcard *.c))\n' >Makefile
)
# shellcheck disable=SC2034 # For the parts.
COMPILE=(hyperfine --runs 1 --prepare 'find . -maxdepth 1 -name *.o -delete' 'make --silent')

create() { agentuser create "$@" >~/created 2>&1 || fail "$(cat ~/created)"; }
destroy() { agentuser destroy "$1" >/dev/null; }

# settle NAME: starts the sandbox, and waits until its keeper has finished the walk that follows a start.
settle() {
  local before after
  agentuser run "$1" -- true
  after=$(cpu_microseconds "$1")
  until [[ ${before:-} == "$after" ]] || ((${before:-0} && after - before < 5000)); do
    before=$after
    sleep 0.5
    after=$(cpu_microseconds "$1")
  done
}

slice_of() { echo "/sys/fs/cgroup/agentuser.slice/agentuser-$UID.slice/agentuser-$UID-$(id -u "agent-$1").slice"; }
cpu_microseconds() { awk '$1 == "usage_usec" { print $2 }' "$(slice_of "$1")/cpu.stat"; }
