find_package(OpenSSL 3 REQUIRED)

agentuser_library(owners_keeper
  SOURCES access_repair.cpp agent_requests.cpp agents_files.cpp choose.cpp cover_mounts.cpp file_attributes.cpp
          granter.cpp history_start.cpp history_thread.cpp keeper.cpp owners_commits.cpp places.cpp
          private_copies.cpp tracked_files.cpp tree_jobs.cpp waiting_callers.cpp watcher.cpp
  LINK history scan settings OpenSSL::Crypto Threads::Threads)

agentuser_program(agentuser-keeper-owner SOURCES main.cpp LINK owners_keeper)
