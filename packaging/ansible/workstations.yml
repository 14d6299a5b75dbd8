# ansible-playbook -i INVENTORY workstations.yml -e agentuser_package_file=/path/to/agentuser.deb
- name: Set up agentuser
  hosts: workstations
  become: true
  gather_facts: false
  roles:
    - agentuser
