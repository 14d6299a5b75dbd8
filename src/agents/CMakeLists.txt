# What is known and stored about agents.
agentuser_library(agent_records SOURCES lease.cpp record.cpp registry.cpp secrets.cpp terms.cpp
                  LINK accounts settings sharing unit_plan)

# What is done with them.
agentuser_library(agents
  SOURCES lifecycle.cpp live_settings.cpp proposal.cpp review_store.cpp sandbox_inputs.cpp
          sandboxes.cpp
  LINK agent_records discovery events network_host sandbox_filter sandbox_plan units)
