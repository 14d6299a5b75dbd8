agentuser_library(review
  SOURCES apply.cpp commits.cpp folding.cpp marks.cpp patch.cpp pins.cpp prune.cpp review.cpp rules.cpp scan.cpp
          sides.cpp
  LINK git keeper_state setting_rules tree_files)

agentuser_program(agentuser-review SOURCES main.cpp LINK review)
