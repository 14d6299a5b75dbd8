agentuser_library(planner
  SOURCES address_filter.cpp apt_sources.cpp bridge_plan.cpp enforcement.cpp file_report.cpp gateway_replies.cpp
          journal_reader.cpp layer_seed.cpp live_settings.cpp owner_view.cpp package_paths.cpp permit.cpp proposal.cpp providers.cpp
          reports.cpp sandbox_start.cpp secrets.cpp system_survey.cpp system_view.cpp
  LINK journal keeper_state path_patterns presets)

agentuser_program(agentuser-planner SOURCES main.cpp LINK planner)
