galaxy_info:
  role_name: agentuser
  description: Installs agentuser and its policy, and gives each host its own range of uids.
  min_ansible_version: "2.14"
  platforms:
    - name: Debian
      versions: [bookworm, trixie]
dependencies: []
