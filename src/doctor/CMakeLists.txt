agentuser_library(doctor SOURCES doctor.cpp policy.cpp sshd.cpp sshd_config.cpp
                  LINK base_json discovery session_protocol settings)
