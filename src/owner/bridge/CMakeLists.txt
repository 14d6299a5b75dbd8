# What the agent sends, and the rules for it, with no socket or process in them.
agentuser_library(bridge_logic SOURCES request.cpp rules.cpp LINK net)

agentuser_program(agentuser-bridge
  SOURCES caller.cpp desktop.cpp git_service.cpp main.cpp notices.cpp notification.cpp
          owner_session.cpp owners_git.cpp push_hooks.cpp server.cpp
  LINK bridge_logic bus_client journal Threads::Threads)

agentuser_program_names(agentuser-bridge bridge-hooks pre-receive update)
