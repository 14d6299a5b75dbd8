org.agentuser.Manager1(5)

# NAME

org.agentuser.Manager1 - the D-Bus interface of agentuserd

# DESCRIPTION

*agentuserd*(8) serves the interface org.agentuser.Manager1, under that name on
the system bus, at /org/agentuser/Manager1. *agentuser*(1) does all its work
through it, except on the history, which is the owner's own files. The
introspection XML is installed as
/usr/share/dbus-1/interfaces/org.agentuser.Manager1.xml.

Every method takes two strings: the agent's _name_, or "" where there is none,
and _options_, a JSON object of at most 1 MiB. Every method but *Run* and
*OpenChanges* returns one string of JSON. An unknown option is refused; in
results, ignore keys that you do not know. Times are in RFC 3339.

Each call is authorised through polkit, and may wait for a password prompt or a
walk of the project, so call without a timeout.

# METHODS

*Create*
	Options: _project_, an absolute path; _edit_; _environment_, the caller's PATH
	and other variables, of which an unknown one needs no value and is only named;
	_ssh_key_, a public key line;
	_dry_run_; and _ephemeral_, for an agent that takes a free name based on
	_name_ and is destroyed when the calling process ends. Only _project_ is
	required. Returns a summary.

*Fork*
	Options: _name_, that of the new agent, which is required; _edit_, _ssh_key_ and
	_dry_run_. Makes an agent in review with the named agent's project, settings,
	variables and secrets, and returns a summary. It fails with Denied unless the
	caller is the agent's owner. _edit_ has to remove any files.writable.

*Modify*
	Options: _edit_, _environment_, _ssh_key_, _dry_run_, _reset_root_; and
	_project_, the absolute path of the directory that is to be the project from now
	on. Returns a summary with _restart_needed_ and _stopped_. With _project_, it
	fails with Denied unless the caller is the agent's owner, and with Exists if
	unreviewed changes belong to another directory.

*SetOwner*
	For administrators. Options: _owner_, an account's name; and for root, _project_.
	Does what *agentuser modify --owner* does, and returns a summary.

*Destroy*, *Sync*
	Return {warnings, flagged}. *Destroy* fails with Exists if there are
	unreviewed changes, unless the option _force_ is true. Without _force_ it also
	fails, after removing the account, if the project cannot be made clean. With the
	option _uid_, it fails with NotFound unless the agent has that uid.

*Reclaim*
	Options: _directory_, an absolute path that is the caller's; _uid_, which has no
	account and no record. Does what *agentuser reclaim* does for that uid, and
	returns {}.

*List*
	Option: _all_, for everyone's agents. Returns an array of agents.

*Usage*
	Options: _all_, for everyone's; _since_, in microseconds since 1970, which counts
	from the start of that day. Returns an array of {name, owner, cpu_seconds,
	disk_bytes, bytes_sent, bytes_received, input_tokens, output_tokens, destroyed}.
	It may walk the agents' homes.

*Status*
	Returns an agent, with _settings_; _enforced_, from each restriction to a
	boolean; _logins_, an array of {scope, service, since, active, processes}, where
	a process is {pid, command} and _active_ is false after logout; _ports_, an
	array of {inside, outside}; _connections_, an array of {host, port, count,
	bytes_sent, bytes_received} for those that are open; _budgets_, an array of
	{scope, period, tokens, used, renews_at}, where the scope is "agent" or "owner";
	with root inside, _packages_, as {installed, missing}; _warnings_; and
	_flagged_. With the option _brief_, it is quicker, and has only _project_,
	_settings_ and _flagged_; if no history is being recorded, the reason as
	_history_stopped_; and, while the sandbox runs, _last_denial_: when it was last
	denied a connection or a lookup, in microseconds since 1970, or 0. With _settled_,
	it first waits for the hand-back of an agent that has no process.

*Stop*, *Freeze*, *Thaw*
	Return {}.

*Allow*, *Deny*
	Option: _host_. Return {rule, warnings}, with the rule in its canonical
	spelling.

*Questions*
	In the network mode "ask", returns the connections that wait, as an array of
	{id, host, port, rule}. Each call also says that somebody is watching, for the
	next three seconds; at other times such connections are refused at once.

*Answer*
	Options: _id_; _answer_, which is "once", "always" or "deny".

*SetSecret*
	Options: _variable_, _value_; _host_ and _header_, as in *agentuser*(1). Returns
	{variable, kind, host}. The kind is "gateway" for a key that stays outside and
	is sent only to _host_, and otherwise "environment". The first kind also has
	_origin_ and _url_variable_.

	With an empty _name_, this method and the next two act on the secrets that all
	of the caller's agents have, and each of those has _all_. The option
	_environment_, as for *Create*, then tells which provider the caller uses. With
	the option _group_, which is for root, they act on that group's keys, and each
	has _group_.

*ListSecrets*
	Returns an array of those. No method returns a secret's value.

*RemoveSecret*
	Option: _variable_.

*Login*, *Logout*
	Option: _preset_. They make or remove the directory in which the caller's agents
	share that preset's sign-in. *Login* returns {created}, and runs no program.

*Paste*
	Says that the calling process has just read Ctrl-V from the owner's keyboard, so
	that the agent may read an image from that process's clipboard. It does nothing
	for an administrator. Returns {}.

*Log*
	Options: _after_, a cursor; _since_, in microseconds since 1970; _limit_, the
	most events to return (1000 by default, 5000 at most), which are the first
	after a cursor and otherwise the last; and _wait_, the seconds (at most 20) to
	wait if there is no event yet.
	Returns {events, cursor}. An event is
	{time, event, message, ...}; a "connection" has _host_, _port_ and _verdict_,
	and if denied, a _reason_ and the _rule_ that would allow it, if any would. A
	"bridge" event has an _outcome_, which is "done" or "refused".

*Check*
	Option: _fix_, for administrators. Returns _problems_, an array of {problem,
	remedy, fixed}, _low_space_, another such array, and _enforceable_, which is
	{memory, cpu, tasks, ip_filter, disk, io}.

*Run*
	Returns a socket to a new login. Its protocol is private to one version of
	*agentuser*; other programs should start *agentuser run*.

*OpenChanges*
	Option: _write_, which keeps the sandbox stopped meanwhile. Returns a socket
	that hands over the changes of an agent in review. Its protocol is private
	too; other programs should start *agentuser diff --json*.

*Discard*
	Drops all of those changes. Returns {}.

# VALUES

Agent
	{name, user, uid, owner, project, state, last_used, expires_at, usage}. The
	state is "stopped", "running" or "frozen". The two times may be null. _usage_
	is {memory_bytes, cpu_seconds, tasks}, with null for what the kernel does not
	count. A fork also has _fork_of_, the name of its source.

Summary
	An agent, with _created_, _settings_, _enforced_, and the arrays _presets_,
	_writable_, _read_only_, _hidden_, _protected_, _hosts_, _notes_, _warnings_ and
	_left_out_. A dry run adds _plan_: its _mounts_ are {kind, target, source}, and
	its _units_ map each unit to its properties.

Left out
	Each member of _left_out_, in a summary or a status, is {items, reason,
	remedy}: what the sandbox does not get of the owner's set-up, why, and how to
	bring it in.

Lent
	_lent_, in a summary or a status, is {remotes, sign_ins}: the URLs that the
	agent reaches with its owner's credentials, and the presets whose sign-in it
	shares.

Edit
	{set, add, remove}, each optional and applied in that order. Each is the JSON
	form of part of *agentuser.toml*(5), with absolute paths. _set_ replaces
	values; _add_ and _remove_ hold lists only.

_warnings_, _notes_ and _flagged_ are arrays of sentences; _flagged_ is about new
files that would run a program on the owner's side. An agent chooses some of the
text in these, in commands and in events, so escape it for wherever it is shown.

# SIGNALS

*Changed*(s _name_)
	An agent was made, changed, started, stopped or destroyed.

*Progress*(s _name_, s _stage_, t _done_, t _total_)
	Sent only to the caller of a method that walks a tree. _total_ is 0 while it is
	not known.

# ERRORS

The message is the cause and, on a second line if there is one, the next step.

org.agentuser.Error.Invalid
	A name, option or setting is wrong.

org.agentuser.Error.NotFound
	There is no such agent.

org.agentuser.Error.Exists
	The name is taken.

org.agentuser.Error.Denied
	polkit or the policy refuses.

org.agentuser.Error.NeedsPassword
	polkit wants a password, and the caller has no authentication agent.

org.agentuser.Error.Failed
	Anything else.

# EXAMPLE

```
busctl call org.agentuser.Manager1 /org/agentuser/Manager1 \\
    org.agentuser.Manager1 Allow ss myproj '{"host": "example.org"}'
```

# SEE ALSO

*agentuser*(1), *agentuser.toml*(5), *agentuserd*(8)
