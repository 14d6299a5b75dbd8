// Further workstations, for tests of installing.
#pragma once

#include <string>

#include "support/user.h"

namespace agentuser::lab {

/// A fresh workstation without agentuser, booted inside this one for as long as this object lives.
/// It sees /lab/source and /lab/packages, and this one's root reaches it with `ssh root@ADDRESS`.
class Workstation {
 public:
  explicit Workstation(std::string name);
  Workstation(const Workstation&) = delete;
  Workstation& operator=(const Workstation&) = delete;
  ~Workstation();

  /// Runs a script there as root, with `bash -e -o pipefail`.
  Result sh(const std::string& script, const Options& options = {}) const;
  /// The same as one of its users, from their home.
  Result sh_as(const std::string& user, const std::string& script,
               const Options& options = {}) const;
  [[nodiscard]] std::string address() const;

 private:
  std::string name_;
  std::string number_;
  std::string init_;
};

/// The package under test. Throws if the lab has none, as after `lab install-build`.
fs::path package_file();

}  // namespace agentuser::lab
