agentuser-policy(5)

# NAME

agentuser-policy - the administrator's defaults and ceilings for agents

# SYNOPSIS

/etc/agentuser/policy.toml++
/etc/agentuser/policy.d/\*.toml

# DESCRIPTION

The policy is optional. Without one, an owner may have 20 agents and choose any
setting.

policy.toml is read first, then the files in policy.d in order of name. A later
key replaces an earlier one, lists included. Only root may be able to write
these files and the directories that lead to them. Values are spelled as in
*agentuser.toml*(5). There may be 256 files of 256 KiB each.

A change takes effect by itself, for existing agents too. Limits and lifetimes
are lowered, and allowed hosts and published ports that are no longer permitted
are dropped. An agent whose owner chose something that is now forbidden, such as
a network mode, is stopped, and cannot be entered until the owner modifies it.

While the policy is invalid, new agents and logins are refused with its file and
line. Check a file before you install it:

```
agentuser doctor --policy policy.toml
```

# [defaults]

The keys of *agentuser.toml*(5), for an owner who does not choose. Here ~ is
each owner's home. A default above the ceiling is lowered to it, and a default
network mode that is forbidden becomes the next narrower one that is permitted.

# [ceiling]

What no owner can exceed. A request above it is refused with the key, file and
line that forbid it.

*agents*
	How many agents one owner may have. The default is 20.

*memory*
	Memory for all of one owner's agents together. The default is "unlimited".

*cpu*
	Processor time for them together, such as "800%". The default is
	"unlimited".

*tasks*
	Processes and threads for them together. The default is "unlimited".

*disk*
	What their *limits.disk* may add up to. An agent with none of its own gets this
	divided by *agents*. The default is "unlimited".

*io*
	Reading, and writing, on each disk by them together. The default is "unlimited".

*tokens*
	A token budget for them together, destroyed ones included, such as "5M/day". It
	is counted beside each agent's own. The default is "unlimited".

*lifetime*
	The longest *expires*, counted from creation. Setting it destroys agents
	that are already older; their projects are kept. The default is
	"unlimited". The unit "m" is refused here: write "min" or "months".

*network_modes*
	The permitted modes, from "none", "allowlist", "ask", "internet" and "host".
	The default is all of them.

*deny*
	Host rules that beat every *allow*. A name here also forbids "host" mode,
	which cannot enforce it.

*local_allow*
	The local addresses and ranges that an owner may allow, such as ["10.1.0.0/16",
	"localhost"]. It bounds git remotes too. An empty list permits none. The default
	is "any".

*project_roots*
	The directories under which projects and writable trees may be. The default
	is "any".

*expose_roots*
	The directories under which an owner may expose what they can read but do
	not own. The default is ["/srv", "/data", "/nix"].

*reserved_ports*
	Ports of the workstation on which nothing is published.

*ports*
	The range in which an owner's ports are published, such as "20000-20999". A
	server on another port appears on one of these. The default is "any".

*user_namespaces*
	Whether an owner may set *sandbox.user_namespaces*. The default is true.

*root*
	The most that *sandbox.root* may be: "none", "packages" or "containers". The
	default is "containers", or "none" where *user_namespaces* is false.

*gpu*
	Whether an owner may set *sandbox.gpu*. The default is true.

*shared_sign_in*
	Whether an agent may have sign_in = "shared". This and the next five are true
	by default, and false also takes the thing from agents that have it.

*git_fetch*
	Whether an owner may set *git.fetch*.

*git_push*
	Whether an owner may list branches in *git.push*.

*git_force_push*
	Whether an owner may set *git.force_push*.

*open_urls*
	Whether *desktop.open_urls* may be other than "never".

*clipboard*
	Whether *desktop.clipboard* may be other than "never".

# [groups.NAME.ceiling]

For members of the Unix group _NAME_, these keys replace those of *[ceiling]*,
upwards or downwards. Quote a name that has a dot or a space.

Where several of an owner's groups set a key, the most generous wins: the
largest amount, the most tokens for a day, the widest range, true over false,
everything that any of the lists permits, and for *deny* and *reserved_ports*
only what all of them forbid. A group that does not set a key has no say in it.

# [accounts], [gateway], [system] AND [workstation]

*accounts.uid_range*
	The uids of new agents, within 1000-61183 or 65536-2147483647. The default
	is "65536-99999". Setting it declares that no other host uses the range,
	which permits "acl" sharing on network filesystems.

*accounts.root_id_range*
	Where each agent with *sandbox.root* gets its 65,536 private uids and gids,
	within 65536-2147483647 and apart from *uid_range*. A block is skipped if an
	account, a group, /etc/subuid or /etc/subgid has one of its ids. The default
	is "2013265920-2147352575", which has room for 2,046 agents.

*gateway.proxy*
	An HTTP proxy for the agents' outbound connections, as
	"http://_HOST_:_PORT_", or "none". It has to accept CONNECT without a
	password.

*system.expose*
	Paths that every agent sees, read-only and at the same place, such as
	\["/etc/matlab", "/software"]. It reads only those files there that anyone
	may. Paths that a sandbox keeps for itself are refused. Taking a path out
	stops the sandboxes that show it.

*workstation.running_agents*
	How many sandboxes may run at once, of all owners together. A login that would
	start another is refused. Lowering it stops none. The default is no limit.

*workstation.free_space*
	An agent that takes a filesystem below this size, or below a twentieth of its
	whole if that is less, is frozen. The default is "1G", and "off" freezes none.

# EXAMPLE

```
[defaults]
expires = "30d"

[ceiling]
agents = 10
memory = "32G"
network_modes = ["none", "allowlist", "ask", "internet"]
gpu = false

[groups.ml-lab.ceiling]
memory = "128G"
gpu = true
```

/usr/share/agentuser/examples/policy.toml has every key, with comments.

# SEE ALSO

*agentuser*(1), *agentuser.toml*(5)
