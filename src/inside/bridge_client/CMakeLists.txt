agentuser_program(agentuser-bridge-client SOURCES bridge_call.cpp desktop_programs.cpp git_programs.cpp main.cpp
                  LINK base_unprivileged protocol Threads::Threads)

agentuser_program_names(agentuser-bridge-client bridge-clients agentuser-lfs git-remote-agentuser xclip xdg-open)
