#include "planner/package_paths.h"

#include <algorithm>
#include <array>

#include "lib/base/capture.h"
#include "lib/base/error.h"
#include "lib/base/files.h"
#include "lib/base/text.h"

namespace agentuser::planner {
namespace {

constexpr char kDpkgQuery[] = "/usr/bin/dpkg-query";
constexpr std::size_t kSumLength = 32;

constexpr auto kSystemSections = std::to_array<std::string_view>(
    {"admin", "comm", "gnome", "httpd", "kde", "kernel", "mail", "net", "news", "xfce"});
constexpr auto kToolSections = std::to_array<std::string_view>(
    {"cli-mono",   "debug",    "devel",  "doc",      "editors", "electronics",  "embedded",
     "fonts",      "gnu-r",    "golang", "graphics", "haskell", "interpreters", "java",
     "javascript", "libdevel", "lisp",   "math",     "ocaml",   "perl",         "php",
     "python",     "ruby",     "rust",   "science",  "shells",  "tex",          "text"});

PackageKind kind_of_section(const std::string& section) {
  // A section outside Debian's main area is written like "contrib/tex".
  const std::string name = section.substr(section.rfind('/') + 1);
  if (std::ranges::count(kSystemSections, name) != 0) return PackageKind::kSystem;
  return std::ranges::count(kToolSections, name) != 0 ? PackageKind::kTool : PackageKind::kOther;
}

/// The status is ignored, since both programs fail if only one of their arguments is missing.
std::vector<std::string> output_lines(std::vector<std::string> arguments) {
  return split(run({.arguments = std::move(arguments)}).out, '\n');
}

std::vector<std::vector<std::string>> ucf_rows(const char* file) {
  std::vector<std::vector<std::string>> rows;
  for (const std::string& line : split(read_file_if_present(file).value_or(""), '\n')) {
    if (auto row = words(line); row.size() == 2) rows.push_back(std::move(row));
  }
  return rows;
}

struct Packages {
  std::map<std::string, PackageKind> kinds;
  /// The MD5 sum of each configuration file as it was shipped.
  std::map<std::string, std::string> sums;
};

Packages read_packages() {
  Packages packages;
  std::string name;
  for (const std::string& line :
       output_lines({kDpkgQuery, "--show", "--showformat=${Package} ${Section}\n${Conffiles}\n"})) {
    const std::vector<std::string> row = words(line);
    if (row.empty()) continue;
    if (!line.starts_with(' ')) {
      name = row.front();
      packages.kinds[name] = kind_of_section(row.back());
    } else if (row.size() >= 2) {
      packages.sums[row[0]] = row[1];
      PackageKind& kind = packages.kinds[name];
      if (row[0].starts_with("/etc/init.d/")) kind = std::min(kind, PackageKind::kServer);
    }
  }
  for (const auto& row : ucf_rows("/var/lib/ucf/hashfile")) packages.sums[row[1]] = row[0];
  return packages;
}

void mark_as_shipped(const Packages& packages, PackageScope scope, PackagePaths& paths) {
  std::vector<std::string> command{"/usr/bin/md5sum", "--", "/dev/null"};
  for (const auto& [path, known] : paths) {
    const bool matters = scope == PackageScope::kLayer || known.kind != PackageKind::kSystem;
    if (matters && packages.sums.contains(path)) command.push_back(path);
  }
  for (const std::string& line : output_lines(command)) {
    const std::string path = line.substr(std::min(line.size(), kSumLength + 2));
    if (paths.contains(path) && packages.sums.contains(path))
      paths.at(path).is_as_shipped = packages.sums.at(path) == line.substr(0, kSumLength);
  }
}

}  // namespace

PackagePaths read_package_paths(PackageScope scope) {
  if (!path_exists(kDpkgQuery)) return {};
  const Packages packages = read_packages();
  PackagePaths paths;
  const auto add = [&](const std::string& package, const std::string& path) {
    // A name may end with an architecture, as in "libc6:amd64".
    const auto known = packages.kinds.find(std::string(trim(split(package, ':').front())));
    PackageKind& kind = paths[path].kind;
    kind = std::min(kind, known == packages.kinds.end() ? PackageKind::kSystem : known->second);
  };
  const char* data = scope == PackageScope::kLayer ? "/var/*" : "/var/lib/*";
  for (const std::string& line : output_lines({kDpkgQuery, "--search", "/etc/*", data})) {
    const std::size_t colon = line.find(": /");
    if (colon == line.npos || line.substr(0, colon).find("diversion ") != line.npos) continue;
    for (const std::string& package : split(line.substr(0, colon), ','))
      add(package, line.substr(colon + 2));
  }
  for (const auto& row : ucf_rows("/var/lib/ucf/registry")) add(row[0], row[1]);
  mark_as_shipped(packages, scope, paths);
  return paths;
}

}  // namespace agentuser::planner
