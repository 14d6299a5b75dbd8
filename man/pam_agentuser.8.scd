pam_agentuser(8)

# NAME

pam_agentuser - confine the logins of agentuser's accounts

# SYNOPSIS

```
session [success=done ignore=ignore module_unknown=ignore default=die] pam_agentuser.so
session [auth_err=die default=ignore] pam_succeed_if.so quiet user notingroup agentuser-agents
```

# DESCRIPTION

When a session opens for an agent, the module asks *agentuserd*(8) to start the
sandbox and to give the login its own systemd scope. It then moves the calling
process, such as sshd or su, into the sandbox's namespaces, empties its capability
bounding set, sets no_new_privs and installs the seccomp filter. If any step
fails, the login is denied.

In the sharing modes *mapped* and *review*, the filter leaves *openat2*(2) to the
sandbox's pid 1, which refuses setuid and setgid modes. The module sends it the
filter's listener and keeps no copy. If that fails, the login goes on, and
*openat2* returns ENOSYS in it.

It knows an agent by a root-owned marker for its uid, never by name. For anyone
else it returns at once, without contacting the daemon.

The package installs the two lines above through *pam-auth-update*(8).
"success=done" keeps later modules, such as pam_systemd, from running inside the
sandbox. If the module's file is missing, the first line lets people log in and
the second denies agents.

The module takes no options, and provides only the *session* type.

# RETURN VALUES

*PAM_SUCCESS*
	The process is confined.

*PAM_IGNORE*
	The user is not an agent.

*PAM_PERM_DENIED*
	The login was refused, or could not be confined. The reason goes to the
	application and to syslog.

# CAVEATS

A program that changes uid without opening this session is not confined. These
include *setpriv*(1), and Debian's *runuser*(1), whose service does not include
common-session. The agent's login shell refuses to run outside a sandbox.

*su* without *--pty* shares the caller's terminal with the agent. Use
*agentuser run* or *su --pty*.

sshd is given an agent's key only while the module is installed and in sshd's
stack, with no line before it that could skip it. *agentuser doctor* checks that.

# FILES

/run/agentuser/login.socket
	The daemon's socket, for root only.

/run/agentuser/opener.socket
	Inside a sandbox, where the listener is sent. For root only.

/var/lib/agentuser/markers/_UID_
	Marks an account as an agent.

/usr/lib/pam.d/agentuser
	The service that *agentuser run* uses.

# SEE ALSO

*agentuser*(1), *agentuserd*(8), *pam.conf*(5)
