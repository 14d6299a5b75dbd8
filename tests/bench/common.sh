# shellcheck shell=bash
# What the parts of the benchmark share.
set -euo pipefail
shopt -s inherit_errexit

fail() {
  echo "bench: $*" >&2
  exit 1
}

mkdir -p ~/rounds

# note NAME: adds the number on its input to NAME's rounds.
note() { cat >>~/rounds/"$1"; }

# record NAME COMMAND...: runs a command that ends in hyperfine and its arguments, and notes the median time.
record() {
  "${@:2}" --shell=none --style=none --export-json /dev/stdout 2>~/errors |
    jq --slurp 'last.results[0].median * 1000' | note "$1" || fail "$1: $(cat ~/errors)"
}

# Prints the median of the numbers on its input, and the ends of the median's 95% confidence interval. Those are the
# order statistics of the sign test, which assumes nothing about the noise. Below six numbers they are the extremes.
summarise() {
  sort -g | awk '{ value[NR] = $1 } END {
    end = int((NR + 1) / 2 - 0.98 * sqrt(NR))
    if (end < 1) end = 1
    print (value[int((NR + 1) / 2)] + value[int(NR / 2) + 1]) / 2, value[end], value[NR + 1 - end]
  }'
}

# combine EXPRESSION NAME NAME: prints an awk expression of $1 and $2 for each round.
combine() { paste ~/rounds/"$2" ~/rounds/"$3" | awk "{ print $1 }"; }

# row WORK OUR_NAME PEER PEER_NAME BOUND [UNIT]: BOUND is "<= N" or ">= N" for the ratio, "< N" for our own figure, or
# "none". Each round gives one ratio, so a drift in the machine's speed cancels out.
# shellcheck disable=SC2016 # The dollar signs are awk's.
row() {
  awk -v work="$1" -v peer="$3" -v bound="$5" -v unit="${6:-ms}" -v rounds="$(wc -l <~/rounds/"$2")" \
    -v ours="$(summarise <~/rounds/"$2")" -v theirs="$(summarise <~/rounds/"$4")" \
    -v ratios="$(combine '$1 / $2' "$2" "$4" | summarise)" '
    function shown(value) { return sprintf(value + 0 < 100 ? "%.1f %s" : "%.0f %s", value, unit) }
    function meets(value) { return part[1] == ">=" ? value >= part[2] : value <= part[2] }
    BEGIN {
      split(bound, part, " ")
      split(ratios, ratio, " ")
      split(part[1] == "<" ? ours : ratios, judged, " ")
      target = part[1] == "<" ? "under " part[2] " " unit : (part[1] == "<=" ? "at most " : "at least ") part[2]
      target = target (meets(judged[1]) ? ": met" : ": **missed**")
      if (meets(judged[2]) != meets(judged[3])) target = target ", within noise"
      spread = rounds > 1 ? sprintf("%.2f to %.2f, %d rounds", ratio[2], ratio[3], rounds) : "1 round"
      printf "| %s | %s | %s | %s | %.2f | %s | %s |\n", work, shown(ours), peer, shown(theirs), ratio[1], spread,
        bound == "none" ? "none" : target
    }'
}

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
