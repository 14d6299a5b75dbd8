agentuser_library(sharing SOURCES tree_json.cpp LINK base_json)
