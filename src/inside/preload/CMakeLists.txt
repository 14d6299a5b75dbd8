# agentuser_preload(NAME sources...): a library that the dynamic linker loads into the agent's programs.
function(agentuser_preload name)
  add_library(${name} MODULE ${ARGN})
  agentuser_product_target(${name})
  # The C library's checked inline versions of open() and the like would clash with ours.
  target_compile_options(${name} PRIVATE -U_FORTIFY_SOURCE -fno-threadsafe-statics)
  target_link_options(${name} PRIVATE LINKER:--as-needed LINKER:--gc-sections LINKER:--exclude-libs,ALL)
  set_target_properties(${name} PROPERTIES PREFIX "" CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  agentuser_start_quickly(${name})
  install(TARGETS ${name} LIBRARY DESTINATION "${AGENTUSER_LIBEXECDIR}")
endfunction()

agentuser_preload(agentuser-files attributes.cpp connect.cpp keeper_client.cpp rename.cpp start.cpp)
target_compile_options(agentuser-files PRIVATE -fno-exceptions)
agentuser_preload(agentuser-git checkout.cpp git_calls.cpp keeper_client.cpp rebase_todo.cpp undo_log.cpp)

