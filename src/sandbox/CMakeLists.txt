pkg_check_modules(SECCOMP REQUIRED IMPORTED_TARGET GLOBAL libseccomp)

agentuser_library(sandbox_sockets SOURCES socket_source.cpp LINK base)
agentuser_library(sandbox SOURCES cover.cpp id_mapping.cpp kernel_mounts.cpp LINK base)
agentuser_library(sandbox_plan SOURCES etc_files.cpp mount_plan.cpp plan_json.cpp LINK base_json)
agentuser_library(sandbox_filter SOURCES filter.cpp LINK base PkgConfig::SECCOMP)
