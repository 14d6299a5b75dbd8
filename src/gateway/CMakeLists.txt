find_package(Boost 1.74 REQUIRED CONFIG)
find_package(OpenSSL 3 REQUIRED)
pkg_check_modules(cares REQUIRED IMPORTED_TARGET libcares)

# Parsers and verdicts, with no socket in them.
agentuser_library(gateway_logic
  SOURCES access.cpp address_book.cpp flood_filter.cpp http_request.cpp
          dns/message.cpp
          keys/request.cpp keys/token_counter.cpp keys/usage_reader.cpp
          tcp/host_extractor.cpp tcp/tls_hello.cpp
  LINK net protocol Boost::headers)
# Beast asserts, wrongly, that the five bytes of an empty chunked body arrive together.
target_compile_definitions(gateway_logic PRIVATE BOOST_DISABLE_ASSERTS)

# All that uses Asio is one target, and so one translation unit, because Asio is slow to compile.
agentuser_library(gateway_io
  SOURCES counts.cpp dialer.cpp event_log.cpp link.cpp listener.cpp loop.cpp questions.cpp resolver.cpp
          rule_enforcer.cpp
          dns/server.cpp
          keys/provider_tls.cpp keys/server.cpp
          ports/listener_watch.cpp ports/publisher.cpp ports/refusals.cpp ports/socket_table.cpp
          tcp/checked_relay.cpp tcp/outbound.cpp
  LINK gateway_logic journal socket_source OpenSSL::SSL PkgConfig::cares)
target_compile_definitions(gateway_io PUBLIC
  # Boost 1.74 does not know that Clang, and so clang-tidy, has standard coroutines.
  BOOST_ASIO_HAS_CO_AWAIT BOOST_ASIO_HAS_STD_COROUTINE
  BOOST_ASIO_DISABLE_THREADS
  # The calls that replace ares_query() are newer than Debian 12.
  CARES_NO_DEPRECATED)
# In a unity build GCC takes a coroutine's frame for a type in a header. Where it inlines only one of
# Asio's operators for those frames, it takes the two for a mismatch.
target_compile_options(gateway_io PRIVATE
  "$<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage;-Wno-mismatched-new-delete>")

agentuser_program(agentuser-gateway SOURCES main.cpp LINK gateway_io)
