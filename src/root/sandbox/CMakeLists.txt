pkg_check_modules(SECCOMP REQUIRED IMPORTED_TARGET libseccomp)

agentuser_library(sandbox SOURCES etc_files.cpp filter.cpp mount_plan.cpp LINK protocol PkgConfig::SECCOMP)
