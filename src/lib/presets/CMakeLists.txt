agentuser_library(presets SOURCES catalogue.cpp expansion.cpp preset.cpp LINK settings)
