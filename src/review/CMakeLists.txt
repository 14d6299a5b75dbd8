agentuser_library(review
  SOURCES apply.cpp marks.cpp patch.cpp prune.cpp review.cpp rules.cpp scan.cpp sides.cpp
  LINK base_json path_patterns)
agentuser_program(agentuser-review SOURCES job_main.cpp LINK review sandbox)
