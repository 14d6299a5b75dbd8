pkg_check_modules(history_libraries REQUIRED IMPORTED_TARGET libzstd nettle sqlite3)

agentuser_library(history
  SOURCES agents_commits.cpp apply.cpp contents.cpp coverage.cpp database.cpp guarded_paths.cpp keeper_link.cpp
          location.cpp merge.cpp plan.cpp protection.cpp recorder.cpp recorder_walk.cpp refs.cpp report.cpp
          repositories.cpp step_log.cpp store.cpp touches.cpp undo.cpp version.cpp
  LINK review PkgConfig::history_libraries)
