agentuser_library(views SOURCES agent_views.cpp change_views.cpp format.cpp history_views.cpp usage_views.cpp watch_view.cpp
                  LINK history review settings)
