agentuser.toml(5)

# NAME

agentuser.toml - the settings of one agent

# SYNOPSIS

*agentuser create* _NAME_ *--config* _FILE_++
*agentuser modify* _NAME_ *--set* _KEY_=_VALUE_

# DESCRIPTION

The daemon stores each agent's settings. A settings file is TOML, and is read
only when *--config* names it, because an agent can write in its project.
Editing the file later changes nothing until you pass it to *modify*.

~/.config/agentuser/defaults.toml has the same keys, and holds your own defaults
for new agents. *create* and *run --rm* read it, and *--config* and flags
override it. Its paths cannot be relative, and it is refused if one of your
agents can change it.

Every key is optional. A key that you leave out has the administrator's default,
or else the one given here. A request above the administrator's ceiling is
refused; see *agentuser-policy*(5).

*--config* and *--set* replace the lists that they name and leave other keys as
they are. List flags such as *--allow* add to their list. Network rules, limits
other than *disk*, *history*, *git* and *desktop* apply at once, and the rest at
the sandbox's next start.

For *sign_in*, *git* and *desktop*, an agent keeps the defaults that it was created
with. One from release 0.1.0 has "own", and all of the others off.

# KEYS

A key such as *files.hide* is written *hide* under *[files]*. Keys without a dot
go above the first section.

*presets*
	The tools to set up, such as ["claude", "npm"]; or "none". The default,
	"auto", takes those whose program is on your *PATH*.

*share*
	How the project is shared. "acl", the default, adds POSIX ACL entries for
	the agent. "mapped" uses an id-mapped mount and changes nothing on disk.
	With "review" the agent works on a copy-on-write overlay, and the project
	changes only through *agentuser apply*.

*expires*
	How long after its creation the agent is destroyed, such as "30d". The
	project is kept. The default is "never".

*shell*
	The shell of interactive logins: a name such as "zsh", or a path. The
	default, "auto", is yours. Commands over ssh go to bash.

*sign_in*
	With "shared", the default, the agent uses the sign-ins of *agentuser login*,
	and can read and replace them. With "own" it signs in by itself.

*files.expose*
	Paths that the agent can read, at the same place.

*files.writable*
	Directories that are shared as the project is.

*files.copy*
	Files that are copied into the agent's home as they are, with a warning if
	they may hold credentials. Changes never come back.

*files.hide*
	*gitignore*(5) patterns for files in the project that the agent cannot read.

*files.protect*
	Patterns for files in the project that the agent cannot change, besides the
	presets' lists of editor and agent settings that start programs. A git command
	that has to change one fails inside.

*files.git*
	With "guarded", the default, the agent has a configuration and hooks of its
	own, which your git never reads. With "read-only" it cannot
	change the repository. With "open" it can change all of it, and so make your
	git run its programs.

*history.size*
	How much of your disk the project's history may take, from 8M to 1T, or "off".
	The default is "2G". The oldest steps go first. *agentuser undo* needs it, and
	an agent in review has none.

*network.mode*
	"none" reaches only the sandbox's own loopback. "allowlist" reaches *allow* and
	the presets' hosts. "ask" does too, and a connection to another host waits up to
	30 seconds for your answer in a notification, *agentuser watch* or Cockpit.
	"internet", the default, reaches *allow* and everything that is not local.
	"host" shares the workstation's network, with UDP, loopback services and
	abstract sockets; it is refused when you or the policy deny any name.

*network.allow*
	Host rules: "example.org", "\*.example.org", "git.example.org:22",
	"10.1.2.3:5432", "10.1.0.0/16", "localhost:11434". Without a port, a name
	means ports 80 and 443, and an address means every port.

*network.deny*
	Host rules that beat *allow*. Without a port, a rule denies every port.

*network.publish*
	Which of the ports that listen inside appear on the workstation's
	localhost, for you alone. "auto", the default, is all of them; "none" is
	none. In a list such as [3000, "8081:8080"], a pair is the workstation's
	port and then the sandbox's. The workstation's port is 1024 or above.

*git.fetch*
	Lets the agent fetch from the remotes that you gave the project, with your
	credentials, which stay outside. The default is true.

*git.push*
	Patterns of the branches that it may push there, such as ["agent/\*"], in
	which \* also matches a slash. It never pushes a tag or deletes a branch. The
	default is none.

*git.force_push*
	Lets it rewrite those branches. The default is false.

*desktop.open_urls*
	Whether a web address opens in your browser: "ask", the default, "always" or
	"never". With "ask", a preset's sign-in page opens at once.

*desktop.clipboard*
	When the agent can read an image from your clipboard: with "paste", the
	default, for five seconds after Ctrl-V in *agentuser run*; or "always" or
	"never".

*desktop.notify*
	Shows you waiting connections, files to check and limits as notifications,
	with buttons. The default is true.

*limits.memory*
	A size of 16M or more, or "unlimited". The default is half of the
	workstation's memory.

*limits.cpu*
	"400%" or "4 cores", or the default, "unlimited".

*limits.tasks*
	The number of processes and threads, or "unlimited". The default is 4096.

*limits.disk*
	What the home, unreviewed changes and a layer over the system may hold: a size
	from 16M to 15T, or the default, "unlimited". An agent that has processes gets a
	new one at its next start.

*limits.io*
	Bytes to and from each disk, such as "100M/s", or the default, "unlimited".

*limits.tokens*
	Input and output tokens of the model requests that get a stored key, for a
	calendar period: "5M/day", "20M/week" or "1B/month". Here K is a thousand. The
	default is "unlimited".

*sandbox.root*
	"none", the default; "packages", for *sudo* on a private layer over the system;
	or "containers", which adds *docker*. "containers" needs *share* = "acl" and a
	network mode other than "host", and refuses *files.hide* and *files.protect*.
	With it, or with "packages" and *sandbox.user_namespaces*, the share must be
	"acl" and *sign_in* is "own". Lowering it stops the agent, and keeps the layer.

*sandbox.user_namespaces*
	Lets the agent make user namespaces, as nested bwrap and Chromium's sandbox
	do. An agent can then probably get past the mounts that hide and protect
	files, so *files.hide* and *files.protect* are refused. The default is false.

*sandbox.gpu*
	Gives the agent the NVIDIA, DRM and ROCm device nodes. The default is false.
	This has not been tested on real hardware.

*env*
	A section of environment variables. Values are taken as they are, with no
	expansion, and *status* shows them: use *agentuser secret set* for keys.
	HOME, USER, LOGNAME, SHELL, PWD, XDG_RUNTIME_DIR, AGENTUSER and names that
	start with AGENTUSER\_ are refused. *--set env.*_NAME_=_VALUE_ sets one
	variable. An empty section, or *--set env=*, removes them all. A provider's
	base URL here, such as ANTHROPIC_BASE_URL, says where its stored key goes.

# VALUES

The file is UTF-8, with or without a byte order mark, and with any line ending.
Keys, units and modes may be in any letter case. One string may stand for a list
of one, and hosts, presets and ports may be joined by commas.

Sizes
	"8G", "8GiB", "8 GB", "1.5g". K, M, G and T are powers of 1024, however
	they are spelled. A number without a unit is refused, unless it is large
	enough (128M) to be bytes.

Times
	"90s", "30min", "12 hours", "1d 12h", "2w", "6 months", "1y". A month is 30
	days. "m" is minutes; "M" and a number without a unit are refused.

Paths
	Absolute, or starting with ~ or $HOME, or relative to the current directory.

# LIMITS

A file, and all of an agent's settings together, may take 256 KiB. A list holds
1024 items, and *network.publish* 32. A value holds 4095 bytes. *env* holds 256
variables of 32 KiB each.

# EXAMPLE

```
presets = ["claude", "npm"]
expires = "30d"

[files]
expose = ["~/datasets"]
hide = [".env"]

[network]
mode = "allowlist"
allow = ["*.example.org", "localhost:11434"]

[limits]
memory = "8G"
cpu = "400%"

[env]
RUST_LOG = "info"
```

# SEE ALSO

*agentuser*(1), *agentuser-policy*(5)
