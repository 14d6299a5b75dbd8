agentuser_library(doctor SOURCES doctor.cpp policy.cpp sshd.cpp sshd_config.cpp LINK presets)
