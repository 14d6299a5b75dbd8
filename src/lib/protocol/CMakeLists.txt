# There are several libraries, so that root links only the exchanges that it takes part in.
agentuser_library(error_reply SOURCES error_reply.cpp LINK base)
agentuser_library(protocol SOURCES bridge_socket.cpp config_files.cpp job.cpp json.cpp watchers.cpp
                  LINK error_reply nlohmann_json::nlohmann_json)
agentuser_library(keeper_state SOURCES file_warnings.cpp keeper_state.cpp LINK base_unprivileged protocol)
agentuser_library(login_request SOURCES login_request.cpp LINK error_reply)
agentuser_library(socket_source SOURCES socket_source.cpp LINK base)
