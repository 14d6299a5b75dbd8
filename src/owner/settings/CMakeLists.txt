agentuser_library(setting_rules SOURCES setting_rules.cpp LINK path_patterns presets)
