find_library(PAM_LIBRARY pam REQUIRED)

# Loaded into sshd, su, sudo and cron, so it needs libpam and the C library and nothing else.
add_library(pam_agentuser MODULE pam_agentuser.cpp)
set_target_properties(pam_agentuser PROPERTIES PREFIX "" CXX_VISIBILITY_PRESET hidden
                      VISIBILITY_INLINES_HIDDEN ON)
target_compile_options(pam_agentuser PRIVATE -fno-exceptions -fno-rtti)
target_link_libraries(pam_agentuser PRIVATE "${PAM_LIBRARY}")
target_link_options(pam_agentuser PRIVATE LINKER:--as-needed LINKER:--no-undefined)
agentuser_product_target(pam_agentuser)

install(TARGETS pam_agentuser LIBRARY DESTINATION "${AGENTUSER_PAMDIR}")
install(FILES profile DESTINATION /usr/share/pam-configs RENAME agentuser)
install(FILES service DESTINATION /usr/lib/pam.d RENAME agentuser)
