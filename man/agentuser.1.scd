agentuser(1)

# NAME

agentuser - throwaway Unix accounts for AI coding agents

# SYNOPSIS

*agentuser create* _NAME_ [_DIR_] [_SETTINGS_]++
*agentuser run* [_NAME_] [*--* _COMMAND_...]++
*agentuser run --rm* [_SETTINGS_] [*--* _COMMAND_...]++
*agentuser learn* [_NAME_] *--* _COMMAND_...++
*agentuser modify* [_NAME_] [*--project* _DIR_] [*--reset-root*] [_SETTINGS_]++
*agentuser modify* _NAME_ *--owner* _USER_ [*--project* _DIR_]++
*agentuser destroy* _NAME_ [*--force*]++
*agentuser reclaim* _DIR_++
*agentuser list* [*--all*]++
*agentuser status* [_NAME_]++
*agentuser log* [_NAME_] [*--follow*] [*--lines* _COUNT_]++
*agentuser usage* [_NAME_|*--all*] [*--since* _TIME_]++
*agentuser metrics* [*--all*]++
*agentuser watch* [_NAME_]++
*agentuser history* [_NAME_]++
*agentuser diff* [_NAME_] [*--step* _N_] [*--stat*] [*--all*] [*--* _PATH_...]++
*agentuser undo* [_NAME_] [*--to* _N_] [*--force*] [*--dry-run*] [*--* _PATH_...]++
*agentuser redo* [_NAME_] [*--dry-run*]++
*agentuser checkpoint* [_NAME_] [*-m* _TEXT_]++
*agentuser fork* [_NAME_] _NEW_ [_SETTINGS_]++
*agentuser apply*|*discard* [_NAME_] [*--* _PATH_...]++
*agentuser apply* [_NAME_] *--branch* [*--force*]++
*agentuser stop*|*freeze*|*thaw* [_NAME_|*--all*]++
*agentuser sync* [_NAME_]++
*agentuser allow*|*deny* [_NAME_] _HOST_[:_PORT_]++
*agentuser secret set* [_NAME_|*--all*|*--group* _GROUP_] _VARIABLE_ [*--host* _HOST_ [*--header* _HEADER_]]++
*agentuser secret list*|*remove* [_NAME_|*--all*|*--group* _GROUP_] [_VARIABLE_]++
*agentuser login* _PRESET_ [*--* _ARGUMENT_...]++
*agentuser logout* _PRESET_++
*agentuser ssh-config* [_NAME_]++
*agentuser doctor* [*--fix* | *--policy* _FILE_]

# DESCRIPTION

*agentuser* gives a project its own account, agent-_NAME_, in a sandbox that
holds the project, the system's programs, your toolchains and little else. You,
the _owner_, go on editing the same files.

```
cd ~/src/myproj
agentuser create myproj
ssh agent-myproj@localhost claude
agentuser destroy myproj
```

Members of the groups agentuser, sudo and wheel manage their own agents without
a password. Anyone else, and any action on another person's agent, needs an
administrator's password, which is asked for on the terminal if the desktop does
not ask.

_NAME_ is 1 to 25 of a-z, 0-9, "\_" and "-", and starts with a letter or digit.

Inside a project, _NAME_ can be left out of any command but *create* and
*destroy*, and then means that project's one agent besides its forks. For
*watch* it means all of your agents. A word that could be a name is read as one:

- A _HOST_ with no "." or ":", and a lower-case _VARIABLE_, need _NAME_ before
  them.
- Without _NAME_, paths follow *--*. If the first word there is the name of an
  agent, it is _NAME_, so write ./_PATH_ for a file of that name; *apply* and
  *discard* refuse a word that is both. After _NAME_, *--* is optional.
  *undo* takes no word after *--* for a name, and needs no *--* before a path that
  has a "." or "/".

# COMMANDS

*create* _NAME_ [_DIR_] [_SETTINGS_]
	Makes the account, shares _DIR_ with it, and says what it can see and reach,
	and what of your set-up was left out.
	_DIR_ is the current directory; from your home directory it is ./_NAME_.
	Your *PATH*, and the variables that are known to change what tools do, are
	recorded. Repeating the command with the
	same directory and settings succeeds and changes nothing.

*run* [_NAME_] [*--* _COMMAND_...]
	Runs _COMMAND_, or a login shell, as the agent. See *ENTERING*.

*run --rm* [_SETTINGS_] [*--* _COMMAND_...]
	Makes an agent for the current directory, runs _COMMAND_, and destroys the
	agent, even if *agentuser* is killed. Its home goes too, and with it any sign-in
	of its own. With *--share review* it ends by showing the changes and asking
	whether to apply, discard or keep them. Without a terminal, or if it is killed,
	the agent stays, with its changes. In the other modes it is refused where
	another agent works directly.

*learn* [_NAME_] *--* _COMMAND_...
	Runs _COMMAND_ confined, under *strace*(1), and prints as TOML for *--config*
	the paths of yours that it missed and the hosts that it was denied. It applies
	nothing, and never proposes credentials. The agent can influence what is
	proposed, so read it first. When stdout is not a terminal, the command's own
	output goes to stderr. The exit status is 0 whatever the command's was.

*modify* _NAME_ *--owner* _USER_ [*--project* _DIR_]
	For administrators: stops the agent and gives it to _USER_, whose directory the
	project has to be. A renamed owner keeps everything. Another person gets the
	home, the settings and any layer over the system, without secrets, further paths
	or loans. Only root can add *--project*.

*modify* [_NAME_] [*--project* _DIR_] [*--reset-root*] [_SETTINGS_]
	Changes settings, and records your variables and ssh key again. Network rules
	and limits apply at once, and what the agent sees at the sandbox's next
	start. A change of *--share* or *--writable*, or to or from *--network host*,
	stops the agent.

	*--project* stops the agent and makes _DIR_ its project, whether that is the
	old one after a move, a copy or another directory. The home, secrets and
	settings stay. _DIR_ is checked as by *create*, and the old project is
	returned to you as by *destroy*, wherever it now is. Only the owner can do
	this. Unreviewed changes follow a project that was renamed or no longer
	exists; if the old directory still exists and is not _DIR_, apply or discard
	them first.

	*--reset-root* stops the agent and drops its layer over the system: what it
	installed with *sudo*, its /etc and /var, and its containers.

*destroy* _NAME_ [*--force*]
	Ends the agent's processes, makes its files in the project yours, and removes
	the account and its home. It never asks, but without *--force* it refuses to
	drop unreviewed changes. If the project is read-only, unmounted or still
	changing, the account goes, the exit status is 1, and the daemon keeps trying;
	*--force* gives up.

*reclaim* _DIR_
	Gives you the files that destroyed agents left in _DIR_, a directory of yours,
	and removes their ACL entries. Root can run it for the directory's owner.

*list* [*--all*]
	Lists your agents. With *--all*, everyone's, with owner, CPU time, memory and disk.

*status* [_NAME_]
	Shows settings, usage, token budgets, published ports, open connections, logins
	with their processes, restrictions that are not enforced, files to check, what
	the history lacks, how many changes wait in review, and what of your set-up was
	left out.

*log* [_NAME_] [*-f*, *--follow*] [*-n*, *--lines* _COUNT_]
	Shows the last _COUNT_ events (1000 by default, 5000 at most): logins,
	connections, changes and limits that were hit.

*usage* [_NAME_ | *--all*] [*--since* _TIME_]
	Shows the CPU time, traffic and tokens that your agents have used, destroyed
	ones too, and their disk use now. With *--all*, everyone's. _TIME_ is like 7d or
	2026-03-01, or is today, yesterday, week or month, and counts from the start of
	its day.

*metrics* [*--all*]
	Prints this month's usage and the daemon's health, in Prometheus's text format.
	With *--all*, or for root, everyone's. If the daemon is down, that is what it
	prints.

*watch* [_NAME_]
	A live view of one agent, or all of yours: usage, logins, processes, steps,
	connections and other events. In the network mode *ask*, a host that is not
	allowed waits here for up to 30 seconds: *y* allows it once, *a* adds it to
	the agent's rules, and *n* denies it. With nobody watching, and no desktop to
	notify, it is refused at once. *q* quits.

*history* [_NAME_]
	Lists the steps in which agents changed the project, newest first. A step ends
	at a login's start or end, at each prompt to Claude Code, Codex or Gemini CLI,
	at *checkpoint*, and otherwise after 30 quiet seconds. In the project, this
	and the next four commands work for seven days after its last agent has gone.

*undo* [_NAME_] [*--to* _N_] [*--force*] [*--dry-run*] [*--* _PATH_...]
	Takes back the agent's last step and keeps your own changes. Repeating it goes
	further back. *--to* takes back every step after step _N_, and 0 means all.
	With paths, only those go back, from the last step that changed them.

	Where you both changed a text file, only the agent's lines go back. A path that
	cannot go back is left alone and named, and the exit status is 1. *--force*
	puts back the earlier version of the named paths even so, and drops your
	changes to them. The agent is frozen meanwhile. An interrupted *undo* leaves it
	frozen, and repeating the command finishes it.

*redo* [_NAME_] [*--dry-run*]
	Reverses the last *undo*, in the same way.

*checkpoint* [_NAME_] [*-m*, *--message* _TEXT_]
	Ends the present step, or adds an empty one, with _TEXT_ as its label.

*diff* [_NAME_] [*--step* _N_] [*--stat*] [*--all*] [*--* _PATH_...]
	Shows the changes of step _N_, or else of the last login that made any, in git's
	format, or with *--stat* one to a line. For an agent in *review* it shows all
	that wait. On a terminal and with *--stat* it then lists the agent's commits,
	and gives each directory that git ignores one line, unless there is *--all* or
	a _PATH_. Lines that start with "#" name directories, conflicts,
	protected files and repositories whose data changed. Control characters in a
	file are escaped unless stdout is a regular file. A terminal gets colours,
	unless *NO_COLOR* is set.

*fork* [_NAME_] _NEW_ [_SETTINGS_]
	Makes the agent _NEW_, in *review*, with the settings and secrets of _NAME_. It
	sees the project as it stands, untracked and ignored files included. It can only
	read the other directories that _NAME_ writes. With root inside, its first login
	installs the packages of _NAME_, which are none if that is a fork that never
	ran.

*apply* [_NAME_] *--branch* [*--force*]
	Brings only the commits of the agent's HEAD, as the branch agent/_NAME_. The
	agent runs on. *--force* replaces a branch that has other commits.

*apply* [_NAME_] [*--* _PATH_...]
	Stops the agent and brings its changes, commits included, into the project. A
	file that you changed too is a conflict: yours is kept, and the exit status
	is 1. Hooks, git's configuration and other protected files are named, and
	not applied, though the agent's commits may hold them. If you have committed
	too, *apply* prints the *git merge* to run first. An interrupted *apply* can
	be repeated.

*discard* [_NAME_] [*--* _PATH_...]
	Stops the agent and drops its changes, for good. For any command, a
	_PATH_ is relative to the current directory if that is in the project, and
	otherwise to the project's top.

*stop*, *freeze*, *thaw* [_NAME_|*--all*]
	Ends, pauses or resumes every process of the agent. *--all* means all of your
	agents; for root, everyone's. A stopped agent starts at its next login.

*sync* [_NAME_]
	Makes the agent's files in the project yours, and repairs both sides' access.
	That happens by itself when the agent's last process ends.

*allow*, *deny* [_NAME_] _HOST_[:_PORT_]
	Adds a network rule, which acts at once and is kept. A denial also closes open
	connections. _HOST_ is a name, \*._name_, an address, a range or a URL.

*secret set* [_NAME_|*--all*] _VARIABLE_ [*--host* _HOST_ [*--header* _HEADER_]]
	Stores a secret, read from stdin or from a prompt that does not echo. One
	final line ending is dropped. An API key that a preset knows stays outside the
	sandbox, and is added to requests on their way to the provider that your own
	program uses. Any other
	secret is an environment variable of new logins, which the agent can read. A
	name that looks like a misspelling of such a key's is refused.

	*--all* stores it for all of your agents, later ones and *run --rm* too; an
	agent's own wins. With *--host*, any token stays outside: the variable
	_VARIABLE_\_URL holds an address that leads to _HOST_, a name or a URL, with
	the token added. It is sent as a bearer token, unless _HEADER_ names a header,
	as PRIVATE-TOKEN or "Authorization: token" do.

*secret set* *--group* _GROUP_ _VARIABLE_ [*--host* _HOST_ [*--header* _HEADER_]]
	For root: stores an API key that the agents of the group's members use, for model
	requests only, and that nobody can read. An owner's own key wins. *secret list*
	and *secret remove* take *--group* too.

*secret list* [_NAME_|*--all*], *secret remove* [_NAME_|*--all*] _VARIABLE_
	Lists the variables and which kind each is, or forgets one.

*login* _PRESET_ [*--* _ARGUMENT_...], *logout* _PRESET_
	*login* runs the sign-in of claude, codex or gemini in a sandbox with an empty
	project, with any further arguments. Your agents then share it, unless they have
	sign_in = "own", and each can read and replace the token. *logout* removes it,
	without revoking it. A new sign-in stops your idle sandboxes, so that the next
	login has it.

*ssh-config* [_NAME_]
	Prints two Host blocks for *ssh_config*(5): one for an editor on this
	workstation, and one for another computer, which goes through your account
	and forwards the ports that the agent publishes at that moment.

*doctor* [*--fix* | *--policy* _FILE_]
	Checks systemd, cgroups, the address filter, polkit, the daemon, PAM, sshd, ssh,
	ACLs, the container engine, the policy and the presets, and looks for what
	interrupted commands left behind. Each fault comes with its remedy. It needs no
	root. *--fix*, for administrators, clears up the leftovers. *--policy* checks
	only _FILE_, on any machine.

*-h*, *--help* works after any command. *--version* prints the version.

# SETTINGS

*agentuser.toml*(5) describes each key and its values. A flag marked "list" can
be repeated, and adds to its list; *--set* and *--config* replace a list. Flags
override the file, and both override your defaults.toml.

[[ *--config* _FILE_
:< any keys, from a TOML file
|  *--set* _KEY_=_VALUE_
:  any key
|  *--share* _MODE_
:  share: acl, mapped or review
|  *--network* _MODE_
:  network.mode: none, allowlist, ask, internet or host
|  *--allow* _HOST_
:  network.allow (list)
|  *--preset* _NAME_
:  presets (list)
|  *--expose* _PATH_
:  files.expose (list)
|  *--writable* _DIR_
:  files.writable (list)
|  *--copy* _PATH_
:  files.copy (list)
|  *--hide* _PATTERN_
:  files.hide (list)
|  *--push* _PATTERN_
:  git.push (list)
|  *--root* _LEVEL_
:  sandbox.root
|  *--memory* _SIZE_
:  limits.memory
|  *--cpu* _PERCENT_
:  limits.cpu
|  *--tasks* _COUNT_
:  limits.tasks
|  *--disk* _SIZE_
:  limits.disk
|  *--io* _RATE_
:  limits.io
|  *--tokens* _BUDGET_
:  limits.tokens
|  *--expires* _TIME_
:  expires

*--dry-run* prints the settings, mounts and unit properties that would result,
and changes nothing.

# ENTERING

All logins of an agent share one sandbox. Background processes survive logout:
*status* lists them, and *stop* ends them.

If another directory of yours has taken the place of a shared one, as after a
fresh clone, the next login shares it as *modify --project* would. While the
agent still has processes, logins are refused instead. They are also refused
while a shared directory is missing, or its filesystem is not mounted.

## agentuser run

The command starts in your current directory if the agent shares it, and
otherwise in the project. Of your present environment it gets *TERM*, *COLORTERM*,
*LANG* and *LC\_\**; the rest is as *create* or *modify* recorded it.

Your terminal and descriptors never enter the sandbox. Each of stdin, stdout and
stderr is a new terminal if yours is one, and otherwise a pipe, relayed byte for
byte. As with ssh, stdin is read ahead, so in a loop that reads stdin give *run*
</dev/null. Resizing, Ctrl-C, Ctrl-Z and signals reach the command. If
*agentuser* is killed, the command gets SIGHUP. Ctrl-V also lets the agent read an
image from your clipboard, for five seconds.

In a pipeline or in the background, *run* leaves your keyboard alone until the
command reads from its terminal or sets its modes. So a pager after *run* works.

*run* returns when the command ends and, if the agent has no other process, once
its files are yours. What is left in the background can no longer
write to the login's streams, so redirect its output. On stderr, *run* then names
the hosts that were denied, with the command that allows them; any new file
that would run a program on your side; and work of yours that the agent deleted or
overwrote and git did not have, with the *undo* that brings it back.

## ssh

*ssh agent-*_NAME_*@localhost* uses the workstation's own sshd, and a key that
*create* makes if it is missing. The client asks for a terminal exactly when its
stdin and stdout are terminals, and does not check the host key of a direct
connection to localhost. These settings apply to any account at localhost whose
name starts with "agent-", and yours in ~/.ssh/config come first.

scp, sftp, rsync and *-L* work, confined. Agent, X11, tunnel and remote forwarding
are off. The key is accepted from loopback only: for another computer, see
*ssh-config*.

## As root

*su -*, *sudo -u* and cron are confined too; see *pam_agentuser*(8). Plain *su*
shares root's terminal with the agent, so use *agentuser run* or *su --pty*.

# JSON

With *--json*, stdout holds only JSON, in ASCII. *org.agentuser.Manager1*(5) has
every key.

*list*
	An array of {name, user, uid, owner, project, state, last_used, expires_at,
	usage}. The state is "stopped", "running" or "frozen". With *--all*, usage has
	disk_bytes.

*usage*
	An array of {name, owner, cpu_seconds, disk_bytes, bytes_sent, bytes_received,
	input_tokens, output_tokens, destroyed}.

*status*
	One of *list*'s, with settings, enforced, logins, ports, connections, budgets,
	warnings, flagged, lent and left_out, which is an array of {items, reason,
	remedy}. For your agent in review, also waiting_changes, a count. With root
	inside, also packages, which is {installed, missing}: two arrays of names, as
	the agent reports them.

*history*
	An array of {step, time, label, files, added_lines, removed_lines, undone}. The
	counts leave out git's own files.

*undo*, *redo*
	{steps, changed, left}: the steps' numbers, an array of {path, action}, and one of
	{path, reason}. The action is "restored", "reverted" or "removed".

*log*
	One {time, event, message, ...} on each line. A connection has host, port and
	verdict, which is "allowed" or "denied".

*diff*
	An array of {path, change, before, after, held, in_git, binary, added_lines,
	removed_lines, hunks}. The change is "added", "deleted", "modified" or
	"replaced"; each side is {type, mode, size} or null; held is "conflict",
	"protected", "unreadable" or null. *--stat* leaves out the hunks.

*doctor*
	{ok, checks}, where each check is {name, status, message, remedy} and the
	status is "ok", "warning" or "failed".

*create*, *fork*, *modify*
	What the agent can see and reach; with *--dry-run*, also the plan.

*secret list*
	An array of {variable, kind, host}, with origin, url_variable, all and group
	where they apply.

# EXIT STATUS

[[ 0
:< success; for *doctor*, no check failed
|  1
:  failure
|  2
:  the command line is wrong, or lacks _NAME_ outside a project

Otherwise *run* returns its command's status, or 128 plus the signal that ended
it; 125 if *agentuser* itself failed; 126 if the command cannot be run; and 127
if it was not found.

# FILES

~/.config/agentuser/defaults.toml
	Your defaults for new agents; see *agentuser.toml*(5). It follows
	*XDG_CONFIG_HOME*.

~/.local/state/agentuser/history
	The history of each project.

~/.ssh/agentuser_ed25519
	Your key for all of your agents. If it is lost, *modify* _NAME_ makes and
	records a new one.

/etc/ssh/ssh_config.d/agentuser.conf
	The client's settings for agents.

/etc/agentuser/policy.toml
	The administrator's defaults and ceilings.

# EXAMPLES

One command, with nothing left behind:

```
agentuser run --rm -- claude --dangerously-skip-permissions
```

Let it work on a copy, and decide afterwards:

```
agentuser run --rm --share review -- claude
```

Only the model provider, the package registries and one more host, with the key
kept outside:

```
agentuser create myproj --network allowlist --allow docs.example.org
agentuser secret set myproj ANTHROPIC_API_KEY
agentuser run -- claude
```

# CAVEATS

*agentuser* does not protect against kernel bugs, side channels, data sent to an
allowed host, a full disk, root changing uid without PAM, or project code that
you later choose to run. What a command prints during *run* or ssh reaches your
terminal as it is, escape sequences included.

# SEE ALSO

*agentuser.toml*(5), *agentuser-policy*(5), *org.agentuser.Manager1*(5),
*agentuserd*(8), *pam_agentuser*(8)
