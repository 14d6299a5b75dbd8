agentuser_library(doctor SOURCES doctor.cpp policy.cpp resources.cpp sshd.cpp sshd_config.cpp LINK presets)
