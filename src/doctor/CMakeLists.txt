agentuser_library(doctor SOURCES doctor.cpp sshd.cpp sshd_config.cpp
                  LINK base_json session_protocol settings)
