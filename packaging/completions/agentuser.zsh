#compdef agentuser

# Away from the terminal, agentuser never asks for a password.
_agentuser_agents() {
  local -a agents=(${${${(f)"$(agentuser list </dev/null 2>/dev/null)"}%% *}:#NAME})
  _describe -t agents agent agents
}

_agentuser_secrets() {
  local -a secrets=(${${(f)"$(agentuser secret list ${line[1,-2]} </dev/null 2>/dev/null)"}%% *})
  _describe -t secrets secret secrets
}

_agentuser_api_keys() {
  compadd ANTHROPIC_API_KEY OPENAI_API_KEY GEMINI_API_KEY
}

# The first operand of `secret set` and `secret remove` is the variable if NAME is left out.
_agentuser_agents_or() {
  _alternative agents:agent:_agentuser_agents variables:variable:$1
}

_agentuser_presets() {
  local -a presets=(/etc/agentuser/presets/*.toml(N:t:r) /usr{,/local}/share/agentuser/built-in-presets/*.toml(N:t:r))
  _describe -t presets preset presets
}

_agentuser_keys() {
  compadd -S '' -- presets= share= expires= shell= files.expose= files.writable= files.copy= files.hide= \
    files.protect= files.git= history.size= network.mode= network.allow= network.deny= network.publish= \
    limits.memory= limits.cpu= limits.tasks= limits.disk= limits.io= limits.tokens= \
    sandbox.user_namespaces= sandbox.gpu= sandbox.root= env. \
    sign_in= git.fetch= git.push= git.force_push= desktop.open_urls= desktop.clipboard= desktop.notify=
}

_agentuser() {
  local curcontext=$curcontext state line
  local help='(- *)--help[show help]' json='--json[print JSON]' agent=':agent:_agentuser_agents'
  local -a shared=('--all[the secrets that all of your agents have]' '--group=[the keys of a group]:group:_groups')
  local -a settings=(
    '--config=[read settings from a TOML file]:file:_files -g "*.toml"'
    '--share=[how the project is shared]:mode:(acl mapped review)'
    '--network=[what the agent can reach]:mode:(none allowlist ask internet host)'
    '*--allow=[also reach a host]:host:_hosts'
    '*--preset=[set up a tool]:preset:_agentuser_presets'
    '*--expose=[show a path, read-only]:path:_files'
    '*--writable=[share a directory as the project is shared]:directory:_files -/'
    '*--copy=[copy a path to the home of the agent]:path:_files'
    '*--hide=[make matching project files unreadable]:pattern: '
    '*--push=[let the agent push matching branches]:pattern: '
    '--root=[what sudo can do inside]:level:(none packages containers)'
    '--memory=[memory limit]:size, such as 8G: '
    '--cpu=[CPU limit]:percent, such as 400%%: '
    '--tasks=[limit on processes and threads]:count: '
    '--disk=[disk limit]:size, such as 20G: '
    '--io=[I/O limit]:rate, such as 100M/s: '
    '--tokens=[token budget]:budget, such as 5M/day: '
    '--expires=[destroy the agent at this age]:time, such as 30d: '
    '*--set=[set any key]:key:_agentuser_keys'
    '--dry-run[print the plan and change nothing]'
  )
  local -a verbs=(
    'create:make an agent for a project'
    'run:run a command, or a shell, as an agent'
    'learn:run a command, and print the settings that it lacked'
    'modify:change settings'
    'destroy:remove an agent, and return its files to you'
    'reclaim:take back what destroyed agents left in a directory'
    'list:list your agents'
    'status:show settings, logins, usage and ports'
    'log:show logins, connections and other events'
    'usage:show the CPU, disk, traffic and tokens that agents have used'
    'metrics:print usage and health for Prometheus'
    'watch:watch agents live, and answer hosts that wait'
    'ssh-config:print Host blocks for an editor or another computer'
    'doctor:check this workstation'
    'stop:end processes'
    'freeze:pause processes'
    'thaw:let a frozen agent go on'
    'sync:make the files yours, and repair access'
    'allow:let an agent reach a host'
    'deny:keep an agent from a host'
    'history:list the steps in which the agent changed the project'
    'diff:show the changes of an agent'
    'undo:take back the last step, and keep your own changes'
    'redo:reverse the last undo'
    'checkpoint:end the present step'
    'fork:make another agent, on a copy of the project'
    'apply:bring reviewed changes into the project'
    'discard:drop unreviewed changes'
    'login:sign in once for all of your agents'
    'logout:remove the sign-in that your agents share'
    'secret:give an agent API keys and other secrets'
  )

  if ((CURRENT == 2)); then
    _arguments $help '(- *)--version[show the version]' ':command:{_describe command verbs}'
    return
  fi
  local verb=$words[2]
  shift words
  ((CURRENT--))
  if [[ $verb == secret ]] && ((CURRENT > 2)); then
    verb+=" $words[2]"
    shift words
    ((CURRENT--))
  fi
  local -i mark=$words[(i)--]
  if [[ $verb == (run|learn) ]] && ((mark < CURRENT)); then
    shift $mark words
    ((CURRENT -= mark))
    _normal
    return
  elif [[ $verb == (diff|apply|discard|undo) ]] && ((mark < CURRENT)); then
    _files
    return
  fi

  case $verb in
    create) _arguments $help $json $settings ':name: ' '::project:_files -/' ;;
    run) _arguments $help $settings '(:)--rm[make an agent that lasts for one command]' $agent ;;
    modify)
      _arguments $help $json $settings $agent '--owner=[give it to another person]:user:_users' \
        '--reset-root[drop what it installed as root]' \
        '--project=[follow the project to another directory]:project:_files -/'
      ;;
    destroy) _arguments $help '--force[even if unreviewed changes are lost, or its files cannot be returned]' $agent ;;
    reclaim) _arguments $help ':directory:_files -/' ;;
    learn | sync | watch | ssh-config) _arguments $help $agent ;;
    diff)
      _arguments $help $json '--stat[one line for each change]' '--step=[the changes of this step]:step: ' \
        '--all[also the files in ignored directories]' $agent '*:path:_files'
      ;;
    undo)
      _arguments $help $json '--to=[take back every step after this one]:step: ' \
        '--force[even if you changed these paths too]' '--dry-run[print the plan and change nothing]' \
        $agent '*:path:_files'
      ;;
    redo) _arguments $help $json '--dry-run[print the plan and change nothing]' $agent ;;
    checkpoint) _arguments $help '(-m --message)'{-m+,--message=}'[the label of the step]:text: ' $agent ;;
    fork) _arguments $help $json $settings $agent ':new name: ' ;;
    apply)
      _arguments $help '--branch[bring only its commits, as a branch]' \
        '--force[even if that branch has other commits]' $agent '*:path:_files'
      ;;
    discard) _arguments $help $agent '*:path:_files' ;;
    list) _arguments $help $json "--all[everyone's agents]" ;;
    usage)
      _arguments $help $json $agent "--all[everyone's agents]" \
        '--since=[from that day on]:time:(today yesterday week month)'
      ;;
    metrics) _arguments $help "--all[everyone's agents]" ;;
    status | history) _arguments $help $json $agent ;;
    'secret list') _arguments $help $json $shared $agent ;;
    log)
      _arguments $help $json $agent '(-f --follow)'{-f,--follow}'[keep printing new events]' \
        '(-n --lines)'{-n+,--lines=}'[how many events]:count: '
      ;;
    doctor)
      _arguments $help $json '(--policy)--fix[clear up after interrupted commands]' \
        '(--fix)--policy=[check only this policy]:file:_files -g "*.toml"'
      ;;
    stop | freeze | thaw) _arguments $help '(:)--all[all of your agents]' $agent ;;
    allow | deny) _arguments $help $agent ':host:_hosts' ;;
    login | logout) _arguments $help ':preset:(claude codex gemini)' ;;
    secret) _arguments $help ':action:(set list remove)' ;;
    'secret set')
      _arguments $help $shared ':agent:{_agentuser_agents_or _agentuser_api_keys}' \
        '--host=[add it on the way to this host alone]:host:_hosts' '--header=[send it in this header]:name: ' \
        ':variable:_agentuser_api_keys'
      ;;
    'secret remove')
      _arguments $help $shared ':agent:{_agentuser_agents_or _agentuser_secrets}' \
        ':variable:_agentuser_secrets'
      ;;
  esac
}

_agentuser "$@"
