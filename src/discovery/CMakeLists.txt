agentuser_library(discovery SOURCES survey.cpp survey_json.cpp LINK base_json)
