# shellcheck shell=sh
# /etc/profile inside a sandbox. Debian's own resets PATH, which would swap the owner's toolchain
# for the system's.

if [ -n "${PS1-}" ] && [ -n "${BASH-}" ] && [ -r /etc/bash.bashrc ]; then
  # shellcheck source=/dev/null
  . /etc/bash.bashrc
fi

# The workstation's proxy is out of the sandbox's reach, and the gateway needs none to be set.
agentuser_proxies='http_proxy https_proxy all_proxy HTTP_PROXY HTTPS_PROXY ALL_PROXY'
agentuser_unset=
for agentuser_word in $agentuser_proxies; do
  eval "[ -n \"\${$agentuser_word-}\" ]" || agentuser_unset="$agentuser_unset $agentuser_word"
done

agentuser_path=$PATH
for agentuser_word in /etc/profile.d/*.sh; do
  # shellcheck source=/dev/null
  if [ -r "$agentuser_word" ]; then . "$agentuser_word"; fi
done

# What those scripts have added comes after the owner's directories.
agentuser_rest=$PATH:
PATH=$agentuser_path
while [ -n "$agentuser_rest" ]; do
  agentuser_word=${agentuser_rest%%:*}
  agentuser_rest=${agentuser_rest#*:}
  case :$PATH: in
    *:"$agentuser_word":*) ;;
    *) PATH=$PATH${agentuser_word:+:$agentuser_word} ;;
  esac
done
eval "unset $agentuser_unset agentuser_proxies agentuser_unset agentuser_path agentuser_rest agentuser_word"
