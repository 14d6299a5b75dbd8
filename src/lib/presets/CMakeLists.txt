agentuser_library(presets SOURCES catalogue.cpp expansion.cpp preset.cpp variables.cpp
                  LINK base_unprivileged settings)
