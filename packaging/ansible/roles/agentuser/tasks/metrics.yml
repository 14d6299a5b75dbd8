- name: Make the textfile collector's directory
  ansible.builtin.file:
    path: "{{ agentuser_metrics_directory }}"
    state: directory
    mode: "0755"

- name: Install the service and the timer that write the metrics
  ansible.builtin.copy:
    remote_src: true
    src: /usr/share/agentuser/examples/{{ item }}
    dest: /etc/systemd/system/{{ item }}
    mode: "0644"
  loop: [agentuser-metrics.service, agentuser-metrics.timer]
  # A dry run has not installed the package.
  when: not ansible_check_mode

- name: Make the directory for the service's settings
  ansible.builtin.file:
    path: /etc/systemd/system/agentuser-metrics.service.d
    state: directory
    mode: "0755"

- name: Name the collector's directory
  ansible.builtin.copy:
    content: "[Service]\nWorkingDirectory={{ agentuser_metrics_directory }}\n"
    dest: /etc/systemd/system/agentuser-metrics.service.d/directory.conf
    mode: "0644"

- name: Start the timer
  ansible.builtin.systemd:
    name: agentuser-metrics.timer
    daemon_reload: true
    enabled: true
    state: started
  when: not ansible_check_mode
