# shellcheck shell=bash
# What the commands in questions.txt use, both when they are recorded and when they are asked again.

BUS_OBJECT=(org.agentuser.Manager1 /org/agentuser/Manager1 org.agentuser.Manager1)
# A container may be unable to enforce a limit, so none is set.
# shellcheck disable=SC2034 # The commands use it.
SETTINGS=(--config /home/ada/settings.toml --share acl --network allowlist --allow example.org --preset npm
  --expose /home/ada/data --writable /home/ada/cache --hide '*.private' --memory unlimited --cpu unlimited --tasks unlimited
  --expires 30d --set files.git=read-only)
# shellcheck disable=SC2034 # The commands use it.
PUBLIC_KEY='ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIG8zMJIq2xK53JliKQkdkPJ3p2I4+xZ1G17wOb63UY5r'

# call METHOD NAME [OPTIONS] prints the JSON text that the method returns.
call() { busctl --json=short call "${BUS_OBJECT[@]}" "$1" ss "$2" "${3:-"{}"}" | jq -r '.data[0]'; }

# The same for a method that returns a socket. It prints the type of the reply.
call_for_socket() { busctl --json=short call "${BUS_OBJECT[@]}" "$1" ss "$2" "${3:-"{}"}" | jq -e 'select(.type == "h") | {type}'; }

# Prints each method and signal with its signatures.
bus_members() { busctl introspect --no-legend "${BUS_OBJECT[@]}" | awk '{ print $1, $2, $3, $4 }'; }

# Repeats a command until it succeeds, for half a minute at most.
retry() {
  local deadline=$((SECONDS + 30))
  until "$@"; do
    ((SECONDS < deadline)) || return
    sleep 0.05
  done
}

has_question() { [[ $(call Questions "$1") != '[]' ]]; }
has_event() { [[ $(agentuser log "$1" --json) == *"$2"* ]]; }
has_port() { [[ $(agentuser status "$1" --json | jq .ports) != '[]' ]]; }

# answer NAME CHOICE has the agent fetch a page, prints the questions that wait, and answers the first.
answer() {
  local questions
  call Questions "$1" >/dev/null
  agentuser run "$1" -- curl -s http://example.net/ &>/dev/null &
  retry has_question "$1"
  questions=$(call Questions "$1")
  echo "$questions"
  call Answer "$1" "$(jq -c --arg choice "$2" '{id: .[0].id, answer: $choice}' <<<"$questions")"
  wait
}

# until_it_shows TEXT COMMAND runs a command that does not end by itself, on a terminal, until it has shown the text.
until_it_shows() {
  local screen status=0
  screen=$(mktemp)
  TERM=xterm script --quiet --flush --log-out /dev/null --command "stty rows 40 cols 120; exec $2" >"$screen" &
  retry grep -qF "$1" "$screen" || status=$?
  pkill --parent $! || true
  wait
  rm "$screen"
  return "$status"
}
