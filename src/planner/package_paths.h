// What dpkg and ucf know about /etc and /var/lib.
#pragma once

#include <map>
#include <string>

namespace agentuser::planner {

/// In the order of how much of a package's files a sandbox is shown.
enum class PackageKind {
  /// It administers the workstation or connects it to others.
  kSystem,
  /// It runs a server, whose changed settings are nobody's tool.
  kServer,
  /// A library, a client or anything else whose changed settings may describe the site.
  kOther,
  /// A compiler, an interpreter, a typesetter and the like, which needs what it generates.
  kTool,
};

struct PackagePath {
  /// The first in the order above, among the packages that have the path or something under it.
  PackageKind kind = PackageKind::kTool;
  /// It is a configuration file, and still as its package shipped it.
  bool is_as_shipped = false;
};

using PackagePaths = std::map<std::string, PackagePath>;

/// A layer also needs the rest of /var, and to know which of kSystem's files are as shipped.
enum class PackageScope { kSandbox, kLayer };

/// Asks dpkg-query and md5sum. Empty on a system without dpkg.
PackagePaths read_package_paths(PackageScope scope = PackageScope::kSandbox);

}  // namespace agentuser::planner
