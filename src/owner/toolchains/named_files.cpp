#include "owner/toolchains/named_files.h"

#include <fmt/format.h>

#include "lib/base/wildcards.h"

namespace agentuser::owner::toolchains {
namespace {

constexpr std::array kScriptNames = {"*.js", "*.mjs", "*.cjs", "*.ts",  "*.py",
                                     "*.rb", "*.pl",  "*.sh",  "*.php", "*.jar"};
constexpr int kMaxPackageDepth = 3;
constexpr std::size_t kMaxCommandWords = 256;
constexpr std::size_t kMaxCertificateFiles = 1024;

/// The directory that a script may load its other parts from, or else the script.
std::string package_of(const Owner& owner, const View& view, const std::string& script) {
  std::string directory = parent_path(script);
  for (int up = 0; up < kMaxPackageDepth && !view.places().is_common(directory); ++up) {
    for (const char* marker : {"package.json", "pyproject.toml"}) {
      if (path_exists(join_path(directory, marker))) return directory;
    }
    directory = parent_path(directory);
  }
  directory = parent_path(script);
  return owner.files.is_hidden(directory) && !view.places().is_common(directory) ? directory
                                                                                 : script;
}

void carry_named_path(const Owner& owner, Carried& carried, const std::string& path) {
  const auto resolved = owner.files.resolve(path);
  const std::string name = owner.files.abbreviated(path);
  if (!resolved) return carried.left_out.untrusted(name);
  if (is_directory(path) || (!is_program(path) && !matches_any(path, kScriptNames)))
    return carried.left_out.to_expose(name, "is named in your settings, and is not a program");

  // An installed program is shown with all that it needs. The owner's own script is copied, since
  // only a copy can be checked for credentials.
  const bool is_installed =
      !name.starts_with("~/") || resolved->path.find("/node_modules/") != std::string::npos ||
      path_exists(parent_path(path) + "/../pyvenv.cfg") || owner.files.read(path, 4) == "\177ELF";
  if (is_installed) {
    carried.programs.show_with_packages(path);
    carried.view.show(path);
    return;
  }
  if (carry_unless_project(owner, carried, package_of(owner, carried.view, path)))
    carried.programs.show_what_runs(resolved->path);
}

}  // namespace

bool carry_to(Carried& carried, const std::string& source, const std::string& target,
              const std::vector<std::string>& skip) {
  if (!carried.home.carry(source, target, skip)) return false;
  carried.view.link_to_home(source, target);
  return true;
}

std::optional<std::string> carry_file(const Owner& owner, Carried& carried,
                                      const std::string& path) {
  const auto resolved = owner.files.resolve(path);
  if (is_within_any(path, owner.request.trees)) return path;
  if (resolved && carried.view.is_visible(resolved->path)) return carried.view.path_inside(path);
  const std::string spelling = is_normal_path(path) || !resolved ? path : resolved->path;
  const std::string name = owner.files.abbreviated(spelling);
  const std::string target =
      name.starts_with("~/") ? name.substr(2) : fmt::format("{}files{}", kGeneratedDirectory, name);
  if (!carry_to(carried, spelling, target)) return std::nullopt;
  return join_path(owner.variables.agent_home, target);
}

bool carry_unless_project(const Owner& owner, Carried& carried, const std::string& path) {
  const std::string real = owner.files.resolve(path).value_or(Resolved{}).path;
  // The view refuses another project unless it is exposed, and tells the owner.
  if (is_directory(real) && carried.view.checkout_around(real)) return carried.view.show(path);
  return carry_file(owner, carried, path).has_value();
}

void carry_command(const Owner& owner, Carried& carried, const std::vector<std::string>& command) {
  bool is_output = false;
  for (std::size_t index = 0; index < std::min(command.size(), kMaxCommandWords); ++index) {
    const std::string& whole = command[index];
    const std::string word = whole.substr(0, whole.find_first_of(";|&)"));
    const std::string path = owner.with_home(word);
    const bool is_input = !std::exchange(is_output, word.ends_with('>'));
    if (!is_input || !is_normal_path(path)) continue;
    if (!carried.view.works_inside(path)) carry_named_path(owner, carried, path);
    // Inside, "~" is the agent's home.
    const auto resolved = owner.files.resolve(path);
    if (word != path && resolved && carried.view.is_visible(resolved->path))
      carried.home.add({owner.files.abbreviated(path).substr(2), resolved->path, Renewal::kLink});
  }
}

std::string certificates_in(std::string_view text) {
  constexpr std::string_view kBegin = "-----BEGIN CERTIFICATE-----";
  constexpr std::string_view kEnd = "-----END CERTIFICATE-----";
  std::string found;
  for (std::size_t start = 0; (start = text.find(kBegin)) != text.npos;) {
    text.remove_prefix(start + kBegin.size());
    const std::string_view body = text.substr(0, text.find('-'));
    if (text.substr(body.size()).starts_with(kEnd))
      found.append(kBegin).append(body).append(kEnd).append("\n");
  }
  return found;
}

std::optional<std::string> carry_certificates(const Owner& owner, Carried& carried,
                                              const std::string& setting, const std::string& path) {
  const auto resolved = owner.files.resolve(path);
  if (!path.starts_with('/') || is_within_any(path, owner.request.trees) ||
      (resolved && is_within(resolved->path, "/etc/ssl/certs"))) {
    return path;
  }
  const std::string place =
      fmt::format("{}certificates/{:x}", kGeneratedDirectory, std::hash<std::string>{}(path));
  std::map<std::string, std::string> files;
  if (!is_directory(path)) files[path] = place + ".pem";
  for (const std::string& name : owner.files.list(path)) {
    if (files.size() < kMaxCertificateFiles) files[join_path(path, name)] = join_path(place, name);
  }
  bool has_any = false;
  for (const auto& [source, target] : files) {
    std::string certificates = certificates_in(owner.files.read_text(source));
    if (certificates.empty()) continue;
    has_any = true;
    // The other settings are for one tool or one server, which is no provider.
    if (matches_any(setting, std::array{"SSL_CERT_*", "NODE_EXTRA_CA_CERTS"}))
      carried.certificates.insert(source);
    carried.home.add({target, std::move(certificates)});
  }
  if (has_any)
    return join_path(owner.variables.agent_home, is_directory(path) ? place : place + ".pem");
  carried.left_out.to_expose(owner.files.abbreviated(path),
                             "holds no PEM certificate that can be read");
  return std::nullopt;
}

}  // namespace agentuser::owner::toolchains
