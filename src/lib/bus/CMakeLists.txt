pkg_check_modules(SDBUS REQUIRED IMPORTED_TARGET GLOBAL sdbus-c++>=1.2)
find_package(Boost REQUIRED CONFIG)

if(SDBUS_VERSION VERSION_GREATER_EQUAL 2)
  agentuser_library(sdbus SOURCES sdbus2.cpp LINK PkgConfig::SDBUS)
  target_compile_definitions(sdbus PUBLIC AGENTUSER_SDBUS_2)
else()
  agentuser_library(sdbus SOURCES sdbus1.cpp LINK PkgConfig::SDBUS)
endif()

agentuser_library(bus_client SOURCES manager_client.cpp LINK protocol sdbus)
agentuser_library(event_loop SOURCES event_loop.cpp LINK base Boost::headers Threads::Threads)
agentuser_library(bus_server SOURCES manager_service.cpp polkit.cpp system_bus.cpp
                  LINK event_loop protocol sdbus)
