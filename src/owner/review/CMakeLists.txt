agentuser_library(review
  SOURCES apply.cpp marks.cpp patch.cpp prune.cpp review.cpp rules.cpp scan.cpp sides.cpp
  LINK git keeper_state path_patterns)

agentuser_program(agentuser-review SOURCES main.cpp LINK review)
