# Before the package, so that no agent is ever made outside the host's range.
- name: Give the host its own uids
  ansible.builtin.import_tasks: uids.yml

- name: Install the package from a file
  when: agentuser_package_file | length > 0
  block:
    - name: Copy the package
      ansible.builtin.copy:
        src: "{{ agentuser_package_file }}"
        dest: /var/cache/agentuser.deb
        owner: root
        group: root
        mode: "0644"

    - name: Install the copy
      ansible.builtin.apt:
        deb: /var/cache/agentuser.deb
      # A dry run has made no copy.
      when: not ansible_check_mode

- name: Install the package from the host's apt sources
  ansible.builtin.apt:
    name: agentuser
  when: agentuser_package_file | length == 0

# The daemon notices a new policy by itself, so there is no handler.
- name: Check and install the policy
  ansible.builtin.copy:
    src: "{{ agentuser_policy_file }}"
    dest: /etc/agentuser/policy.toml
    owner: root
    group: root
    mode: "0644"
    validate: agentuser doctor --policy %s
  when: agentuser_policy_file | length > 0

- name: Add the owners to the group agentuser
  when: agentuser_owners | length > 0
  block:
    - name: List the group's members
      ansible.builtin.getent:
        database: group
        key: agentuser
        fail_key: "{{ not ansible_check_mode }}"

    # The user module would create a missing account, and cannot change one that LDAP provides.
    - name: Add those who are missing
      ansible.builtin.command:
        argv: [gpasswd, --add, "{{ item }}", agentuser]
      loop: "{{ agentuser_owners }}"
      when: item not in (ansible_facts.getent_group.agentuser or [''])[-1].split(',')
      changed_when: true

- name: Give groups their keys
  ansible.builtin.import_tasks: group_keys.yml

- name: Publish metrics
  ansible.builtin.import_tasks: metrics.yml
  when: agentuser_metrics_directory | length > 0
