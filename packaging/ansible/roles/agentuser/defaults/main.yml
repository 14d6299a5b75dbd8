# The .deb, on the controller. If empty, the package comes from the host's own apt sources.
agentuser_package_file: ""

# The policy, on the controller. If empty, the host's policy.toml is left as it is.
agentuser_policy_file: ""

# People to add to the group agentuser. They may be known only through LDAP or the like.
agentuser_owners: []

# API keys for Unix groups, from a vault: a list of {group, variable, value}, each with an optional host.
agentuser_group_keys: []

# The directory of node_exporter's textfile collector. If it is set, metrics are written there each minute.
agentuser_metrics_directory: ""

# The file on the controller that records each host's uids. Keep it with the inventory.
agentuser_uid_ledger: "{{ inventory_dir }}/agentuser-uids.yml"

# A new host gets the next uids of this pool, which has room for 68 hosts.
agentuser_first_uid: 66000
agentuser_last_uid: 99999
agentuser_uids_per_host: 500
