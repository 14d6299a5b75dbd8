agentuser_library(workspace SOURCES direct_workspaces.cpp review_workspace.cpp workspace.cpp LINK accounts protocol)
