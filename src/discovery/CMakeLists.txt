agentuser_library(discovery
  SOURCES catalogue.cpp expansion.cpp preset.cpp survey.cpp survey_json.cpp
  LINK base_json network settings)
