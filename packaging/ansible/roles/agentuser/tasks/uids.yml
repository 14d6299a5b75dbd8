# A host's place in the inventory changes as hosts come and go, so the ranges are written down once.

- name: Give each new host the next free uids
  ansible.builtin.set_fact:
    agentuser_ledger_text: "{{ lookup('ansible.builtin.template', 'ledger.yml.j2') }}"
  run_once: true

- name: Check that the ranges fit the pool and do not overlap
  ansible.builtin.assert:
    that:
      - ends == ends | sort
      - ends == ends | unique
      - ends | max <= agentuser_last_uid | int
    fail_msg: >-
      The ranges in {{ agentuser_uid_ledger }} overlap, or the pool is used up.
      Correct that file, lower agentuser_uids_per_host, or raise agentuser_last_uid.
    quiet: true
  vars:
    ends: "{{ (agentuser_ledger_text | from_yaml).values() | sort | flatten }}"
  run_once: true

- name: Record the ranges on the controller
  ansible.builtin.copy:
    content: "{{ agentuser_ledger_text }}"
    dest: "{{ agentuser_uid_ledger }}"
    mode: "0644"
  delegate_to: localhost
  become: false
  run_once: true

- name: Make the policy's directories
  ansible.builtin.file:
    path: "{{ item }}"
    state: directory
    owner: root
    group: root
    mode: "0755"
  loop:
    - /etc/agentuser
    - /etc/agentuser/policy.d

- name: Install this host's range
  ansible.builtin.copy:
    content: |
      # Managed by Ansible.
      [accounts]
      uid_range = "{{ (agentuser_ledger_text | from_yaml)[inventory_hostname] | join('-') }}"
    dest: /etc/agentuser/policy.d/90-uid-range.toml
    owner: root
    group: root
    mode: "0644"
