// What the tests of root inside share. `prepare` describes their workstation.
#pragma once

#include "admin/administration.h"

namespace agentuser::lab {

/// apt takes minutes under emulation.
inline const Options kPatient{.timeout = 900s};

/// Builds the package lab-NAME from what `script` puts in the current directory, and returns its
/// file.
inline std::string make_package(const std::string& name, int version, const std::string& script) {
  const std::string package = "lab-" + name;
  const std::string file = "/srv/" + package + "_" + std::to_string(version) + ".deb";
  root()
      .sh("cd $(mktemp -d); chmod 755 .; mkdir DEBIAN; printf '%s\\n' 'Package: " + package +
          "' 'Version: " + std::to_string(version) +
          "' 'Architecture: all' 'Maintainer: the lab <lab@example.org>' 'Description: a test' "
          ">DEBIAN/control\n" +
          script + "\ndpkg-deb -Znone --build . " + file + "; rm -r $PWD")
      .check();
  return file;
}

/// Installs or upgrades the workstation's program lab-version, which prints `version`.
inline void install_on_workstation(int version) {
  const std::string script = "mkdir -p usr/bin; echo 'echo version " + std::to_string(version) +
                             "' >usr/bin/lab-version; chmod +x usr/bin/lab-version";
  root().run({"dpkg", "--install", make_package("version", version, script)}, kPatient).check();
}

inline constexpr auto kJsonProgram = R"(#include <jansson.h>
int main(void) { return json_dumpf(json_pack("[s]", "built"), stdout, 0); }
)";
inline constexpr auto kBuildAndRun = "cc -o /tmp/json json.c -ljansson && /tmp/json";
inline constexpr auto kBuilt = R"(["built"])";

}  // namespace agentuser::lab
