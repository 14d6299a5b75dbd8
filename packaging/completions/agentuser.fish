# Completion of agentuser for fish.

# The words before the cursor that are neither flags nor their values.
function __agentuser_operands
    set -l skip true
    for word in (commandline -opc)
        if $skip
            set skip false
        else if string match -qr -- '^(--(dry-run|json|rm|all|follow|fix|force|stat|branch)|-f|--.*=.*)$' $word
            continue
        else if test "$word" = --
            printf '%s\n' --
            return
        else if string match -q -- '-*' $word
            set skip true
        else
            echo $word
        end
    end
end

# Whether those words, joined by spaces, match a regular expression.
function __agentuser_at
    set -l operands (__agentuser_operands)
    string match -qr -- "^($argv[1])\$" "$operands"
end

# Whether flags of one of these commands may come next.
function __agentuser_in
    not __agentuser_at '.* --'; and __agentuser_at "($argv[1])( .*)?"
end

# The first word of each line. Away from the terminal, agentuser never asks for a password.
function __agentuser_column
    agentuser $argv </dev/null 2>/dev/null | string replace -r ' .*' '' | string match -v NAME
end

function __agentuser_presets
    set -l files /etc/agentuser/presets/*.toml /usr{,/local}/share/agentuser/built-in-presets/*.toml
    string replace -r '.*/(.*)\.toml' '$1' -- $files
end

function __agentuser_command
    set -l words (commandline -opc)
    set -e words[1..(contains -i -- -- $words)]
    set -l line (string escape -- $words) (commandline -ct)
    complete -C "$line"
end

complete -c agentuser -f
complete -c agentuser -n 'not __agentuser_at ".* --"' -l help -d 'Show help'

set -l top -c agentuser -n '__agentuser_at ""'
complete $top -l version -d 'Show the version'
complete $top -a create -d 'Make an agent for a project'
complete $top -a run -d 'Run a command, or a shell, as an agent'
complete $top -a learn -d 'Run a command, and print the settings that it lacked'
complete $top -a modify -d 'Change settings'
complete $top -a destroy -d 'Remove an agent, and return its files to you'
complete $top -a reclaim -d 'Take back what destroyed agents left in a directory'
complete $top -a list -d 'List your agents'
complete $top -a status -d 'Show settings, logins, usage and ports'
complete $top -a log -d 'Show logins, connections and other events'
complete $top -a usage -d 'Show the CPU, disk, traffic and tokens that agents have used'
complete $top -a metrics -d 'Print usage and health for Prometheus'
complete $top -a watch -d 'Watch agents live, and answer hosts that wait'
complete $top -a ssh-config -d 'Print Host blocks for an editor or another computer'
complete $top -a doctor -d 'Check this workstation'
complete $top -a stop -d 'End processes'
complete $top -a freeze -d 'Pause processes'
complete $top -a thaw -d 'Let a frozen agent go on'
complete $top -a sync -d 'Make the files yours, and repair access'
complete $top -a allow -d 'Let an agent reach a host'
complete $top -a deny -d 'Keep an agent from a host'
complete $top -a history -d 'List the steps in which the agent changed the project'
complete $top -a diff -d 'Show the changes of an agent'
complete $top -a undo -d 'Take back the last step, and keep your own changes'
complete $top -a redo -d 'Reverse the last undo'
complete $top -a checkpoint -d 'End the present step'
complete $top -a fork -d 'Make another agent, on a copy of the project'
complete $top -a apply -d 'Bring reviewed changes into the project'
complete $top -a discard -d 'Drop unreviewed changes'
complete $top -a login -d 'Sign in once for all of your agents'
complete $top -a logout -d 'Remove the sign-in that your agents share'
complete $top -a secret -d 'Give an agent API keys and other secrets'

complete -c agentuser -a '(__agentuser_column list)' -d Agent \
    -n '__agentuser_at "(?!(create|reclaim|list|metrics|doctor|secret|login|logout)\$)\S+|secret \S+"'
complete -c agentuser -n '__agentuser_at "(diff|apply|discard|undo) .+"' -F
complete -c agentuser -n '__agentuser_at "create \S+|reclaim"' -a '(__fish_complete_directories)'
complete -c agentuser -n '__agentuser_at "(run|learn).* --"' -a '(__agentuser_command)'
complete -c agentuser -n '__agentuser_at "(login|logout)"' -a 'claude codex gemini'
complete -c agentuser -n '__agentuser_at secret' -a 'set list remove'
complete -c agentuser -n '__agentuser_at "secret set( \S+)?"' \
    -a 'ANTHROPIC_API_KEY OPENAI_API_KEY GEMINI_API_KEY'
complete -c agentuser -n '__agentuser_at "secret remove( \S+)?"' \
    -a '(__agentuser_column secret list (__agentuser_operands)[3])'

set -l setting -c agentuser -n '__agentuser_in "create|fork|modify|run"'
complete $setting -l config -r -F -d 'Read settings from a TOML file'
complete $setting -l share -x -a 'acl mapped review' -d 'How the project is shared'
complete $setting -l network -x -a 'none allowlist ask internet host' -d 'What the agent can reach'
complete $setting -l allow -x -d 'Also reach a host'
complete $setting -l preset -x -a '(__agentuser_presets)' -d 'Set up a tool'
complete $setting -l expose -r -F -d 'Show a path, read-only'
complete $setting -l writable -x -a '(__fish_complete_directories)' -d 'Share another directory'
complete $setting -l copy -r -F -d 'Copy a path to the home of the agent'
complete $setting -l hide -x -d 'Make matching project files unreadable'
complete $setting -l push -x -d 'Let the agent push matching branches'
complete $setting -l root -x -a 'none packages containers' -d 'What sudo can do inside'
complete $setting -l memory -x -d 'Memory limit, such as 8G'
complete $setting -l cpu -x -d 'CPU limit, such as 400%'
complete $setting -l tasks -x -d 'Limit on processes and threads'
complete $setting -l disk -x -d 'Disk limit, such as 20G'
complete $setting -l io -x -d 'I/O limit, such as 100M/s'
complete $setting -l tokens -x -d 'Token budget, such as 5M/day'
complete $setting -l expires -x -d 'Destroy the agent at this age, such as 30d'
complete $setting -l set -x -d 'Set any key' -a 'presets= share= expires= shell= files.expose=
    files.writable= files.copy= files.hide= files.protect= files.git= history.size= network.mode= network.allow=
    network.deny= network.publish= limits.memory= limits.cpu= limits.tasks= limits.disk= limits.io= limits.tokens=
    sandbox.user_namespaces= sandbox.gpu= sandbox.root= env. sign_in= git.fetch= git.push= git.force_push=
    desktop.open_urls= desktop.clipboard= desktop.notify='
complete $setting -l dry-run -d 'Print the plan and change nothing'

complete -c agentuser -n '__agentuser_in "create|fork|modify|list|status|log|usage|doctor|history|diff|undo|redo|secret list"' \
    -l json -d 'Print JSON'
complete -c agentuser -n '__agentuser_in modify' -l project -x -a '(__fish_complete_directories)' \
    -d 'Follow the project to another directory'
complete -c agentuser -n '__agentuser_in modify' -l owner -x -a '(__fish_complete_users)' -d 'Give it to another person'
complete -c agentuser -n '__agentuser_in modify' -l reset-root -d 'Drop what it installed as root'
complete -c agentuser -n '__agentuser_in usage' -l since -x -a 'today yesterday week month' -d 'From that day on'
complete -c agentuser -n '__agentuser_in "secret \S+"' -l group -x -a '(__fish_complete_groups)' -d 'The keys of a group'
complete -c agentuser -n '__agentuser_in run' -l rm -d 'Make an agent that lasts for one command'
complete -c agentuser -n '__agentuser_in destroy' -l force -d 'Even if unreviewed changes are lost'
complete -c agentuser -n '__agentuser_in diff' -l stat -d 'One line for each change'
complete -c agentuser -n '__agentuser_in diff' -l step -x -d 'The changes of this step'
complete -c agentuser -n '__agentuser_in diff' -l all -d 'Also the files in ignored directories'
complete -c agentuser -n '__agentuser_in undo' -l to -x -d 'Take back every step after this one'
complete -c agentuser -n '__agentuser_in undo' -l force -d 'Even if you changed these paths too'
complete -c agentuser -n '__agentuser_in "undo|redo"' -l dry-run -d 'Print the plan and change nothing'
complete -c agentuser -n '__agentuser_in checkpoint' -s m -l message -x -d 'The label of the step'
complete -c agentuser -n '__agentuser_in apply' -l branch -d 'Bring only its commits, as a branch'
complete -c agentuser -n '__agentuser_in apply' -l force -d 'Even if that branch has other commits'
complete -c agentuser -n '__agentuser_in "list|usage|metrics"' -l all -d "Everyone's agents"
complete -c agentuser -n '__agentuser_in "stop|freeze|thaw"' -l all -d 'All of your agents'
complete -c agentuser -n '__agentuser_in "secret \S+"' -l all -d 'The secrets that all of your agents have'
complete -c agentuser -n '__agentuser_in "secret set"' -l host -x -d 'Add it on the way to this host alone'
complete -c agentuser -n '__agentuser_in "secret set"' -l header -x -d 'Send it in this header'
complete -c agentuser -n '__agentuser_in log' -s f -l follow -d 'Keep printing new events'
complete -c agentuser -n '__agentuser_in log' -s n -l lines -x -d 'How many events'
complete -c agentuser -n '__agentuser_in doctor' -l fix -d 'Clear up after interrupted commands'
complete -c agentuser -n '__agentuser_in doctor' -l policy -r -F -d 'Check only this policy'
