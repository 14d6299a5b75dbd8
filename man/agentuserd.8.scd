agentuserd(8)

# NAME

agentuserd - the daemon that makes agents' accounts and sandboxes

# SYNOPSIS

*agentuserd.service*, *agentuserd.socket*, *agentuserd.timer*

*agentuserd-planner.service*, *agentuserd-planner.socket*

*agentuserd-session.service*, *agentuserd-session.socket*

# DESCRIPTION

*agentuserd* runs as root. It authorises each request through polkit, keeps the
agents' records, makes accounts with *useradd*(8), and has systemd run their
sandboxes. It takes no arguments.

systemd starts it for a D-Bus call (see *org.agentuser.Manager1*(5)), for a login
(see *pam_agentuser*(8)), and from its timer, so that agents expire on an idle
workstation too. Sandboxes and logins outlive a restart of the daemon. An
operation that a crash interrupted is finished or rolled back at the next start.

Two services work for it, and start when it connects to their sockets.
*agentuser-planner* has no privilege, and parses settings, the policy, presets
and the journal. Without it no sandbox starts and no setting changes, but running
sandboxes can be entered, and agents can be listed, stopped and destroyed.
*agentuser-session* runs as root, and opens the logins of *agentuser run*.

A sandbox starts at an agent's first login, and stops about ten minutes after
its last process.

# UNITS

_OWNER_ and _UID_ are the uids of the owner and the agent.

agentuser.slice
	Holds everything below.

agentuser-_OWNER_.slice
	The policy's ceiling on all of one owner's agents.

agentuser-_OWNER_-_UID_.slice
	One agent's limits. It holds the units that follow.

agentuser-sandbox-_UID_.service
	Process 1 of the sandbox, which holds its namespaces.

agentuser-keeper-_UID_.service
	Watches the project, to keep both sides' access and to guard files that run
	on the owner's side.

agentuser-bridge-_UID_.socket, agentuser-bridge-_UID_.service
	Fetches, pushes and reaches the desktop for the agent, as its owner. It starts
	at a request, and ends after a minute or two without one.

agentuser-gateway-_UID_.service
	DNS, outbound TCP, published ports and API keys.

agentuser-login-_UID_-_PID_-_TIME_-_SERVICE_.scope
	One login.

# AUTHORISATION

*org.agentuser.manage-own*
	Creating, entering and managing one's own agents. Members of agentuser, sudo
	and wheel have it without a password; others need an administrator's.

*org.agentuser.manage-all*
	Seeing or acting on other people's agents. It needs an administrator.

Agents' own accounts have neither. To change these answers, add a rule to
/etc/polkit-1/rules.d. One that takes permission away needs a name that sorts
before 50-agentuser.rules.
/usr/share/agentuser/examples/60-agentuser-helpdesk.rules lets a group manage
everyone's agents.

# FILES

/etc/agentuser/policy.toml, /etc/agentuser/policy.d/
	The policy, which takes effect when it changes. See *agentuser-policy*(5).

/etc/agentuser/presets/, /usr/share/agentuser/built-in-presets/
	The administrator's presets, and the built-in ones.

/var/lib/agentuser/agents/_NAME_/
	An agent's record, its secrets, its private copies, and what is needed to undo
	its ACLs.

/var/lib/agentuser/owners/
	The secrets that are for all of an owner's agents, or for a group. They outlast
	the agents and the owner's account.

/var/lib/agentuser/homes/_NAME_/
	Its home, which is /home/agent-_NAME_ inside the sandbox.

/var/lib/agentuser/disks/
	The disk limits in force, and the images that enforce them where there are no
	quotas.

/var/lib/agentuser/usage/
	What agents have used, by day.

/run/agentuser/
	The three sockets, and the state of running sandboxes.

# DIAGNOSTICS

*agentuser doctor* checks the installation. *journalctl -u agentuserd* shows the
daemon's messages, and who created, changed, entered and destroyed each agent.

# RECOVERY

A damaged record keeps its name taken, and its agent is not listed. Restore it
from a backup if you can. Otherwise give the agent up. That loses its home and
any unreviewed changes, and its files in the project have to be returned by hand:

```
uid=$(id -u agent-NAME)
rm -r /var/lib/agentuser/agents/NAME
systemctl restart agentuserd
agentuser doctor --fix
chown -RhP --from=$uid OWNER: PROJECT
setfacl -RP -x u:$uid,d:u:$uid PROJECT
```

# SEE ALSO

*agentuser*(1), *agentuser-policy*(5), *org.agentuser.Manager1*(5),
*pam_agentuser*(8), *polkit*(8)
