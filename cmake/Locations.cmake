# Where things are installed. PAM, D-Bus, polkit and ssh read fixed directories, whatever the prefix.
include(GNUInstallDirs)

set(AGENTUSER_BINDIR "${CMAKE_INSTALL_FULL_BINDIR}")
set(AGENTUSER_LIBEXECDIR "${CMAKE_INSTALL_FULL_LIBEXECDIR}/agentuser")
set(AGENTUSER_DATADIR "${CMAKE_INSTALL_FULL_DATADIR}/agentuser")
set(AGENTUSER_PAMDIR "/lib/${CMAKE_LIBRARY_ARCHITECTURE}/security"
    CACHE PATH "Directory of PAM modules")
set(AGENTUSER_UNITDIR "/lib/systemd/system" CACHE PATH "Directory of systemd's system units")
