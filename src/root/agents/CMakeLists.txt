agentuser_library(agents
  SOURCES agent_ids.cpp agent_store.cpp disk_fitting.cpp freezing.cpp gateway_control.cpp layers.cpp lease.cpp
          lifecycle.cpp live_settings.cpp meter.cpp modification.cpp owner_change.cpp permit.cpp planner_client.cpp
          proposal.cpp record.cpp sandbox_inputs.cpp sandboxes.cpp secrets.cpp sign_ins.cpp tree_locations.cpp turns.cpp
          usage_log.cpp
  LINK accounts sandbox tree_files units workspace)
