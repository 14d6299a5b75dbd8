# A stored key cannot be read back, so a digest that only root can read tells whether it has changed.
- name: Store the groups' keys
  ansible.builtin.shell:
    cmd: |
      set -eu
      umask 077
      key=$(cat)
      set -- --group {{ item.group | quote }} {{ item.variable | quote }}{% if item.host is defined %} --host {{ item.host | quote }}{% endif %}

      note=/var/cache/agentuser-key-{{ (item.group ~ ' ' ~ item.variable) | hash('sha1') }}
      digest=$(printf '%s\n' "$key" "$@" | sha256sum)
      if [ "$(cat "$note" 2>/dev/null)" != "$digest" ] || ! agentuser secret list "$1" "$2" | grep -q "^$3 "; then
        printf %s "$key" | agentuser secret set "$@"
        echo "$digest" >"$note"
      fi
    stdin: "{{ item.value }}"
  loop: "{{ agentuser_group_keys }}"
  register: agentuser_stored_key
  changed_when: agentuser_stored_key.stdout | length > 0
  no_log: true
