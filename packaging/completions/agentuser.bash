# Completion of agentuser for bash.
# shellcheck shell=bash

# The first word of each line. Away from the terminal, agentuser never asks for a password.
_agentuser_column() {
  local word
  agentuser "$@" </dev/null 2>/dev/null | while read -r word _; do
    [[ $word == NAME ]] || echo "$word"
  done
}

# The variables for `secret $1`, of the agent $2 or else of this project's agent.
_agentuser_variables() {
  case $1 in
    set) echo ANTHROPIC_API_KEY OPENAI_API_KEY GEMINI_API_KEY ;;
    remove) _agentuser_column secret list "${@:2}" ;;
  esac
}

_agentuser_offer() {
  mapfile -t COMPREPLY < <(compgen -W "$1" -- "$cur")
}

# Completes the value of the flag $1. Fails if it takes none.
_agentuser_value() {
  case $1 in
    --config | --policy) _filedir toml ;;
    --copy | --expose) _filedir ;;
    --writable | --project) _filedir -d ;;
    --share) _agentuser_offer 'acl mapped review' ;;
    --root) _agentuser_offer 'none packages containers' ;;
    --network) _agentuser_offer 'none allowlist ask internet host' ;;
    --preset)
      local file presets=
      for file in /etc/agentuser/presets/*.toml /usr{,/local}/share/agentuser/built-in-presets/*.toml; do
        [[ -e $file ]] && file=${file##*/} && presets+=" ${file%.toml}"
      done
      _agentuser_offer "$presets"
      ;;
    --set)
      compopt -o nospace
      _agentuser_offer 'presets= share= expires= shell= files.expose= files.writable= files.copy=
        files.hide= files.protect= files.git= history.size= network.mode= network.allow= network.deny=
        network.publish= limits.memory= limits.cpu= limits.tasks= limits.disk= limits.io=
        limits.tokens= sandbox.user_namespaces= sandbox.root=
        sandbox.gpu= env. sign_in= git.fetch= git.push= git.force_push= desktop.open_urls=
        desktop.clipboard= desktop.notify='
      ;;
    --allow | --host | --header | --hide | --push | --memory | --cpu | --tasks | --expires | --lines | -n) ;;
    --step | --to | --message | -m | --disk | --io | --tokens) ;;
    --since) _agentuser_offer 'today yesterday week month' ;;
    --owner) _agentuser_offer "$(compgen -u)" ;;
    --group) _agentuser_offer "$(compgen -g)" ;;
    *) return 1 ;;
  esac
  return 0
}

_agentuser_flags() {
  local settings='--config --share --network --allow --preset --expose --writable --copy --hide
    --push --root --memory --cpu --tasks --disk --io --tokens --expires --set --dry-run'
  case $1 in
    '') echo --version ;;
    create | fork) echo "$settings --json" ;;
    modify) echo "$settings --project --owner --reset-root --json" ;;
    run) echo "$settings --rm" ;;
    destroy) echo --force ;;
    diff) echo --step --stat --all --json ;;
    history) echo --json ;;
    undo) echo --to --force --dry-run --json ;;
    redo) echo --dry-run --json ;;
    checkpoint) echo --message ;;
    apply) echo --branch --force ;;
    list) echo --all --json ;;
    usage) echo --all --since --json ;;
    metrics) echo --all ;;
    status) echo --json ;;
    log) echo --follow --lines --json ;;
    doctor) echo --fix --policy --json ;;
    stop | freeze | thaw) echo --all ;;
    secret)
      echo --all --group
      [[ $2 != list ]] || echo --json
      [[ $2 != set ]] || echo --host --header
      ;;
  esac
  echo --help
}

# Completes what follows "--". Offsets count in COMP_WORDS, which is also split at "=" and ":".
_agentuser_command() {
  local mark=1
  while [[ ${COMP_WORDS[mark]} != -- ]]; do ((mark++)); done
  _command_offset $((mark + 1))
}

_agentuser() {
  # shellcheck disable=SC2034 # _init_completion sets them all.
  local cur prev words cword split index operands=()
  _init_completion -s -n : || return
  for ((index = 1; index < cword; index++)); do
    case ${words[index]} in
      --)
        case ${operands[0]-} in
          diff | apply | discard | undo) _filedir ;;
          *) _agentuser_command ;;
        esac
        return
        ;;
      --dry-run | --json | --rm | --all | --follow | -f | --fix | --force | --stat | --branch | --reset-root | --*=*) ;;
      -*) ((index++)) ;;
      *) operands+=("${words[index]}") ;;
    esac
  done
  _agentuser_value "$prev" && return
  local command=${operands[0]-}
  if [[ $cur == -* ]]; then
    _agentuser_offer "$(_agentuser_flags "$command" "${operands[1]-}")"
    return
  fi
  case $command:${#operands[@]} in
    :0) _agentuser_offer 'create run learn modify destroy reclaim list status log usage metrics watch doctor stop
      freeze thaw sync allow deny history diff undo redo checkpoint fork apply discard secret login logout ssh-config' ;;
    create:2 | reclaim:1) _filedir -d ;;
    login:1 | logout:1) _agentuser_offer 'claude codex gemini' ;;
    secret:1) _agentuser_offer 'set list remove' ;;
    create:1 | list:1 | metrics:1 | doctor:1) ;;
    *:1) _agentuser_offer "$(_agentuser_column list)" ;;
    secret:2)
      _agentuser_offer "$(_agentuser_column list) $(_agentuser_variables "${operands[1]}")"
      ;;
    diff:* | apply:* | discard:* | undo:*) _filedir ;;
    secret:3) _agentuser_offer "$(_agentuser_variables "${operands[@]:1}")" ;;
  esac
}

complete -F _agentuser agentuser
