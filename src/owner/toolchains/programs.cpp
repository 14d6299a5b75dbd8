#include "owner/toolchains/programs.h"

#include <cstring>

#include "owner/toolchains/elf_needs.h"

namespace agentuser::owner::toolchains {
namespace {

// What is shown of a prefix that may hold other things too.
constexpr std::array kPrefixParts = {"bin",     "sbin",  "lib",        "lib64",  "libexec",
                                     "include", "share", "pyvenv.cfg", "Cellar", "opt"};
// Where a version manager keeps what its shims start.
constexpr std::array kShimParts = {"installs", "versions", "version", "libexec"};
constexpr std::size_t kLauncherBytes = 4096;

bool is_digit_at(const std::string& text, std::size_t index) {
  return index < text.size() && text[index] >= '0' && text[index] <= '9';
}

bool names_version(const std::string& name) {
  for (std::size_t index = 1; index < name.size(); ++index) {
    if (name[index] == '.' && is_digit_at(name, index - 1) && is_digit_at(name, index + 1)) {
      return true;
    }
  }
  return false;
}

bool holds_only_programs(const std::string& directory) {
  const std::string name = base_name(directory);
  return name == "bin" || name == ".bin" || name == "sbin" || name == "condabin" || name == "shims";
}

// Returns the outermost directory of packages around the file: a package may load its siblings, and
// an upgrade replaces that directory whole.
std::optional<std::string> package_tree_of(const std::string& file) {
  const std::size_t start = std::min(file.find("/node_modules/"), file.find("/.pnpm/"));
  if (start == std::string::npos) return std::nullopt;
  return file.substr(0, file.find('/', start + 1));
}

std::string before_first_digit(const std::string& name) {
  return name.substr(0, name.find_first_of("0123456789"));
}

std::optional<std::string> newest_replacement(const OwnerFiles& files, const std::string& entry) {
  if (!is_normal_path(entry)) return std::nullopt;
  std::string gone = entry;
  while (!files.exists(parent_path(gone))) gone = parent_path(gone);
  // A writable tree does not resolve either, but it is there.
  struct stat status {};
  if (!names_version(base_name(gone)) || ::lstat(gone.c_str(), &status) == 0) return std::nullopt;
  std::optional<std::string> newest;
  for (const std::string& name : files.list(parent_path(gone))) {
    const std::string candidate = join_path(parent_path(gone), name) + entry.substr(gone.size());
    if (names_version(name) && before_first_digit(name) == before_first_digit(base_name(gone)) &&
        files.exists(candidate) &&
        (!newest || ::strverscmp(candidate.c_str(), newest->c_str()) > 0)) {
      newest = candidate;
    }
  }
  return newest;
}

}  // namespace

std::vector<std::string> quoted_words(std::string_view line) {
  std::vector<std::string> found(1);
  char quote = 0;
  for (const char letter : line) {
    if (quote == 0 ? letter == '"' || letter == '\'' : letter == quote) {
      quote = quote == 0 ? letter : '\0';
    } else if (letter == ' ' && quote == 0) {
      found.emplace_back();
    } else {
      found.back() += letter;
    }
  }
  return found;
}

Programs::Programs(const OwnerFiles& files, View& view, const std::string& search_path)
    : files_(files), view_(view) {
  std::vector<std::string> entries = split(search_path, ':');
  entries.resize(std::min(entries.size(), kMaxPathEntries));
  for (std::string& entry : entries) {
    // bash expands a literal "~" when it searches.
    if (entry.starts_with("~/")) entry.replace(0, 1, files.home());
    while (entry.size() > 1 && entry.ends_with('/')) entry.pop_back();
    const auto directory = files.exists(entry) ? entry : newest_replacement(files, entry);
    if (directory && is_directory(*directory)) directories_.push_back(*directory);
  }
}

bool Programs::has(const std::string& directory, const char* name) const {
  return files_.exists(join_path(directory, name));
}

std::optional<std::string> Programs::find(const std::string& program) const {
  if (program.find('/') != std::string::npos) {
    return is_program(program) && files_.exists(program) ? std::optional(program) : std::nullopt;
  }
  for (const std::string& directory : directories_) {
    if (auto found = find(join_path(directory, program))) return found;
  }
  return std::nullopt;
}

void Programs::show(const std::string& program) {
  const auto resolved = files_.resolve(program);
  if (!resolved || !is_program(resolved->path)) return;
  // A virtual environment's python is a link out of it, and needs the environment all the same.
  for (const auto& link : resolved->links) {
    const std::string prefix = parent_path(parent_path(link.first));
    if (has(prefix, "pyvenv.cfg")) show_prefix(prefix);
  }
  const bool is_new = done_.insert(resolved->path).second;
  if (is_new && !is_system_path(resolved->path)) show_installation(resolved->path);
  if (view_.show(program) && is_new) show_what_runs(resolved->path);
}

void Programs::show_interpreter(const std::string& shebang) {
  const std::vector<std::string> command = words(shebang);
  const bool by_env = !command.empty() && base_name(command.front()) == "env";
  for (std::size_t index = by_env ? 1 : 0; index < command.size(); ++index) {
    const std::string& word = command[index];
    if (by_env && (word.starts_with('-') || word.find('=') != std::string::npos)) continue;
    if (const auto interpreter = find(word)) show(*interpreter);
    return;
  }
}

// Installers write launchers that end in `exec`. pip writes one that is also valid Python, when the
// interpreter's path is too long for a shebang or has a space.
void Programs::show_launched(const std::string& line, const std::string& directory) {
  if (!line.starts_with("exec ") && !line.starts_with("'''exec' ")) return;
  constexpr std::string_view kOwnDirectory = "$basedir/";
  for (std::string word : quoted_words(line.substr(line.find(' ')))) {
    if (word.starts_with(kOwnDirectory)) word.replace(0, kOwnDirectory.size() - 1, directory);
    show_with_packages(word);
  }
}

void Programs::show_with_packages(const std::string& file) {
  const auto resolved = files_.resolve(file);
  if (!resolved) return;
  if (const auto packages = package_tree_of(resolved->path)) view_.show(*packages);
  show(file);
  view_.path_inside(file);
}

void Programs::show_libraries(const std::string& directory) {
  const auto resolved = files_.resolve(directory);
  if (!resolved || !is_directory(directory)) return;
  const std::string& real = resolved->path;
  if (!view_.is_visible(real) && done_.insert(real + "/").second) {
    const bool is_whole = base_name(real).starts_with("lib");
    for (const std::string& path : is_whole ? std::vector{real} : files_.matches(real + "/*.so*"))
      view_.show(path);
  }
  view_.path_inside(directory);
}

void Programs::show_loaded(const std::string& file) {
  const ElfNeeds needs = read_elf_needs(file);
  if (const auto loader = files_.resolve(needs.interpreter)) {
    // A loader of its own looks for the C library beside itself.
    show_libraries(parent_path(loader->path));
    view_.show(needs.interpreter);
  }
  for (const std::string& directory : needs.directories) {
    show_libraries(directory);
    for (const std::string& name : needs.libraries) {
      const std::string library = join_path(directory, name);
      if (!done_.insert(library).second || !is_regular_file(library) || !view_.show(library))
        continue;
      const std::string real = files_.resolve(library).value_or(Resolved{}).path;
      if (!is_system_path(real) && (real == library || done_.insert(real).second))
        show_loaded(real);
    }
  }
}

void Programs::show_if_installation(const std::string& directory) {
  const auto resolved = files_.resolve(directory);
  if (resolved && (has(directory, "lib") || has(directory, "lib64")) &&
      (has(directory, "bin") || has(directory, "include")))
    show_prefix(resolved->path);
}

void Programs::show_what_runs(const std::string& file) {
  const std::string start = files_.read(file, kLauncherBytes).value_or("");
  if (start.starts_with("\177ELF") && !is_system_path(file)) show_loaded(file);
  if (!start.starts_with("#!")) return;
  const std::vector<std::string> lines = split(start.substr(2), '\n');
  show_interpreter(lines.front());
  for (const std::string& line : lines) show_launched(std::string(trim(line)), parent_path(file));
}

bool Programs::is_prefix(const std::string& directory) const {
  return has(directory, "bin") &&
         (has(directory, "lib") || has(directory, "libexec") || has(directory, "conda-meta") ||
          has(directory, "Cellar") || has(directory, "pkg/tool") || has(directory, "pyvenv.cfg") ||
          names_version(base_name(directory))) &&
         !view_.places().is_common(directory);
}

void Programs::show_installation(const std::string& file) {
  if (const auto packages = package_tree_of(file)) {
    view_.show(*packages);
    return;
  }
  const std::string directory = parent_path(file);
  const std::string above = parent_path(directory);
  if (holds_only_programs(directory)) {
    if (is_prefix(above)) show_prefix(above);
  } else if (base_name(directory) == "versions" || names_version(base_name(directory))) {
    // With all versions in view, an upgrade takes effect in a running sandbox.
    view_.show(base_name(above) == "versions" ? above : directory);
  }
}

void Programs::show_prefix(const std::string& prefix) {
  if (is_system_path(prefix) || view_.places().is_common(prefix)) return;
  if (!done_.insert(prefix).second) return;
  const bool is_environment = has(prefix, "pyvenv.cfg");
  if (has(prefix, "conda-meta")) {
    show_conda_prefix(prefix);
  } else if (names_version(base_name(prefix)) || has(prefix, "pkg/tool") ||
             has(prefix, "release") || (is_environment && files_.is_hidden(prefix))) {
    view_.show(prefix);
  } else {
    for (const char* part : kPrefixParts) view_.show(join_path(prefix, part));
  }
  view_.hide(prefix + "/etc/npmrc");
  if (is_environment) show(prefix + "/bin/python");
}

// conda stops at a configuration file that it cannot read, so those are left out and not covered.
void Programs::show_conda_prefix(const std::string& prefix) {
  const std::vector<std::string> names = files_.list(prefix);
  const auto is_left_out = [](const std::string& name) {
    // The package cache lists download addresses, tokens included.
    return name == "pkgs" || name == "condarc.d" || is_private_name(name);
  };
  if (std::ranges::none_of(names, is_left_out)) view_.show(prefix);
  for (const std::string& name : names) {
    if (!is_left_out(name)) view_.show(join_path(prefix, name));
  }
  for (const char* secret : {"/conda-meta/state", "/etc/conda/activate.d/env_vars.sh"}) {
    view_.hide(prefix + secret);
    view_.hide(prefix + "/envs/*" + secret);
  }
  for (const char* secret : {"/*condarc", "/pip.conf", "/etc/npmrc"}) {
    view_.hide(prefix + "/envs/*" + secret);
  }
}

void Programs::show_directory(const std::string& directory) {
  const bool is_whole = holds_only_programs(directory) || names_version(base_name(directory));
  if (is_whole && !view_.show(directory)) return;
  const std::string prefix = parent_path(directory);
  const bool is_installed = holds_only_programs(directory) && is_prefix(prefix);
  if (is_installed) show_prefix(prefix);
  // conda and Homebrew keep what their programs need inside the prefix, and have hundreds of them.
  if (is_installed && (has(prefix, "conda-meta") || has(prefix, "Cellar"))) return;
  if (base_name(directory) == "shims" && !view_.places().is_common(prefix)) {
    for (const char* part : kShimParts) view_.show(join_path(prefix, part));
    for (const char* secret : {"/etc/npmrc", "/pip.conf", "/.condarc"}) {
      view_.hide(prefix + "/versions/*" + secret);
      view_.hide(prefix + "/installs/*/*" + secret);
    }
  }

  std::vector<std::string> names = files_.list(directory);
  names.resize(std::min(names.size(), kMaxProgramsExamined));
  for (const std::string& name : names) {
    const std::string file = join_path(directory, name);
    if (name.starts_with('.')) continue;
    if (!is_whole) {
      // Among documents, the mode alone says little: a copy from a USB stick is executable.
      const std::string start = files_.read(file, 4).value_or("");
      if (start != "\177ELF" && !start.starts_with("#!")) continue;
    }
    show(file);
  }
}

std::vector<std::string> Programs::show_search_path() {
  std::vector<std::string> inside;
  for (const std::string& directory : directories_) {
    const auto resolved = files_.resolve(directory);
    if (!resolved) continue;
    if (!is_system_path(resolved->path)) show_directory(resolved->path);
    if (const auto spelling = view_.path_inside(directory)) inside.push_back(*spelling);
  }
  return inside;
}

}  // namespace agentuser::owner::toolchains
