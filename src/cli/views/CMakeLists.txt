agentuser_library(views SOURCES agent_views.cpp change_views.cpp format.cpp watch_view.cpp
                  LINK review settings)
