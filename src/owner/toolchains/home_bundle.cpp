#include "owner/toolchains/home_bundle.h"

#include <fmt/format.h>

#include <filesystem>

#include "lib/base/credential_text.h"
#include "lib/base/error.h"
#include "lib/base/formatting.h"
#include "lib/base/wildcards.h"

namespace agentuser::owner::toolchains {
namespace {

constexpr std::array kProseNames = {"*.md", "*.mdx", "*.markdown"};
/// A module may well be called history.js or secrets.py. Its contents decide.
constexpr std::array kCodeNames = {"*.js", "*.mjs", "*.cjs", "*.ts", "*.py",
                                   "*.rb", "*.go",  "*.rs",  "*.sh", "*.map"};

bool is_prose(const std::string& path) { return matches_any(path, kProseNames, FNM_CASEFOLD); }

/// Published packages are full of examples that only look like passwords.
Suspicion suspicion_of(const HomeFile& file) {
  const bool is_published = file.path.find("/node_modules/") != std::string::npos ||
                            file.path.find("/site-packages/") != std::string::npos ||
                            file.contents.find('\0') != std::string::npos;
  return is_published ? Suspicion::kKnownFormats : Suspicion::kAssignments;
}

}  // namespace

std::optional<std::string> without_credential_lines(const std::string& text) {
  if (!holds_credential(text)) return std::nullopt;
  std::vector<std::string> lines = split(text, '\n');
  bool is_in_key = false;
  for (std::string& line : lines) {
    const bool marks_key = line.find("PRIVATE KEY") != line.npos;
    is_in_key = is_in_key || (marks_key && line.find("-----BEGIN") != line.npos);
    const bool ends_key = marks_key && line.find("-----END") != line.npos;
    if (is_in_key || holds_credential(line + "\n")) {
      line = "(agentuser left this line out, because it may hold a credential)";
    }
    is_in_key = is_in_key && !ends_key;
  }
  return join(lines, "\n");
}

HomeBundle::HomeBundle(const OwnerFiles& files, const PrivatePlaces& places,
                       const Omissions& left_out)
    : files_(files), places_(places), left_out_(left_out) {
  // Another build of this program may judge the same files differently.
  struct stat program {};
  ::stat("/proc/self/exe", &program);
  stamp_.add(program);
}

void HomeBundle::insert(Entry entry) {
  const std::string path = entry.file.path;
  if (!is_normal_path("/" + path)) return;
  const Renewal renewal = entry.file.renewal;
  const std::size_t others = entries_.count(path);
  if (others == 0 || (others == 1 && is_merged(renewal) &&
                      entries_.find(path)->second.file.renewal == Renewal::kOnce)) {
    stamp_.add(fmt::format("{} {}", static_cast<int>(renewal), path));
    stamp_.add(entry.file.contents);
    entries_.emplace(path, std::move(entry));
  }
}

void HomeBundle::add(HomeFile file) { insert({std::move(file), ""}); }

void HomeBundle::add_later(std::string_view input, Maker make) {
  stamp_.add(input);
  makers_.push_back(std::move(make));
}

bool HomeBundle::is_private(const std::string& path, bool is_directory) const {
  const std::string name = base_name(path);
  if (places_.touches_key_store(path)) return true;
  if (is_directory)
    return places_.is_common(path) || (name.starts_with('.') && is_private_name(name));
  return is_private_name(name) && !is_prose(name) && !matches_any(name, kCodeNames);
}

// NOLINTBEGIN(misc-no-recursion): kMaxCopyDepth bounds these three.
void HomeBundle::gather_link(const std::string& path, const std::string& target, int depth,
                             Walk& walk) {
  const auto resolved = files_.resolve(path);
  if (!resolved) {
    if (is_directory(path) || is_regular_file(path)) left_out_.untrusted(files_.abbreviated(path));
  } else if (is_system_path(resolved->path) && walk.renewal != Renewal::kOnce) {
    walk.found.push_back({{target, resolved->path, Renewal::kLink}, ""});
  } else if (!is_within(path, resolved->path)) {
    gather(resolved->path, target, depth, walk);
  }
}

void HomeBundle::gather_directory(const std::string& path, const std::string& target, int depth,
                                  Walk& walk) {
  if (is_within(files_.home(), path)) throw Error("holds your whole home");
  if (depth == kMaxCopyDepth)
    throw Error(fmt::format("is more than {} directories deep", kMaxCopyDepth));
  std::vector<std::string> names;
  try {
    names = list_directory(path);
  } catch (const SystemError&) {
    left_out_.unreadable(files_.abbreviated(path));
  }
  for (const std::string& name : names) {
    const std::string child = join_path(path, name);
    if (walk.renewal != Renewal::kOnce && !files_.is_hidden(child) &&
        path_exists(child + "/.git") && !std::filesystem::is_symlink(child)) {
      left_out_.to_expose(files_.abbreviated(child), "is part of another project");
    } else if (name != ".git") {
      // A repository's history is large, and its configuration may hold a token.
      gather(child, join_path(target, name), depth + 1, walk);
    }
  }
}

/// Only the last name of `path` may be a symlink.
void HomeBundle::gather(const std::string& path, const std::string& target, int depth, Walk& walk) {
  struct stat status {};
  if (matches_any(target, walk.skip) || ::lstat(path.c_str(), &status) != 0) return;
  if (++visited_ > kMaxCopiedEntries)
    throw Error(fmt::format("goes past the limit of {} copied files", kMaxCopiedEntries));
  const bool is_setup = walk.renewal != Renewal::kOnce;
  const auto size = static_cast<std::size_t>(status.st_size);
  if (S_ISLNK(status.st_mode)) {
    gather_link(path, target, depth, walk);
  } else if (files_.is_untrusted(path)) {
    left_out_.untrusted(files_.abbreviated(path));
  } else if (is_setup && (depth == 0 || S_ISDIR(status.st_mode) || size > kMaxSetupFileBytes) &&
             !entries_.contains(target) && is_private(path, S_ISDIR(status.st_mode))) {
    // The names of the other files are judged only when they are read, which saves each start time.
    left_out_.credential_in_file(owners_name(target, path));
  } else if (S_ISDIR(status.st_mode)) {
    gather_directory(path, target, depth, walk);
  } else if (is_setup && size > kMaxSetupFileBytes) {
    left_out_.to_expose(files_.abbreviated(path),
                        "is larger than the limit of " + format_bytes(kMaxSetupFileBytes));
  } else if (S_ISREG(status.st_mode)) {
    if (size > kMaxCopiedBytes - bytes_)
      throw Error("goes past the limit of " + format_bytes(kMaxCopiedBytes) + " for all copies");
    bytes_ += size;
    stamp_.add(status);
    stamp_.add(path);
    walk.found.push_back({{target, "", walk.renewal, (status.st_mode & S_IXUSR) != 0}, path});
  }
}
// NOLINTEND(misc-no-recursion)

void HomeBundle::copy(const std::string& source, const std::string& target) {
  const std::string name = files_.abbreviated(source);
  const auto resolved = files_.resolve(source);
  if (!is_directory(source) && !is_regular_file(source)) {
    left_out_.add(name, "is not a file or a directory", "correct the setting files.copy");
    return;
  }
  if (!resolved) return left_out_.untrusted(name);
  const std::pair before(bytes_, visited_);
  Walk walk;
  try {
    gather(resolved->path, target, 0, walk);
    for (Entry& entry : walk.found) insert(std::move(entry));
  } catch (const Error& error) {
    std::tie(bytes_, visited_) = before;
    left_out_.to_expose(name, error.what());
  }
}

bool HomeBundle::carry(const std::string& source, const std::string& target,
                       const std::vector<std::string>& skip) {
  if (carried_.contains("/" + target) || has_ancestor_in(carried_, "/" + target)) return true;
  if (!is_directory(source) && !is_regular_file(source)) return false;
  const auto resolved = files_.resolve(source);
  if (!resolved) {
    left_out_.untrusted(files_.abbreviated(source));
    return false;
  }
  Walk walk{.renewal = Renewal::kReplace, .skip = skip};
  try {
    gather(resolved->path, target, 0, walk);
  } catch (const Error& error) {
    left_out_.to_expose("part of " + files_.abbreviated(source), error.what());
  }
  if (walk.found.empty()) return false;
  for (Entry& entry : walk.found) insert(std::move(entry));
  carried_.insert("/" + target);
  return true;
}

std::string HomeBundle::owners_name(const std::string& target, const std::string& source) const {
  const auto resolved = files_.resolve(join_path(files_.home(), target));
  return resolved && resolved->path == source ? "~/" + target : files_.abbreviated(source);
}

void HomeBundle::name_missing_helpers(const HomeFile& file, const Omissions& withheld) const {
  if (file.contents.size() > kSmallFileLimit || is_prose(file.path)) return;
  for (const std::string& line : split(file.contents, '\n')) {
    std::vector<std::string> command = words(line);
    if (command.size() < 2 || (command[0] != "." && command[0] != "source")) continue;
    std::erase(command[1], '"');
    for (const std::string_view home : {"~/", "$HOME/", "${HOME}/"}) {
      const std::string path = command[1].starts_with(home) ? command[1].substr(home.size()) : "";
      if (!entries_.contains(path) && is_regular_file(join_path(files_.home(), path)))
        withheld.to_copy("~/" + path, "is read by a script that came along");
    }
  }
}

/// False if the file is not to be written.
bool HomeBundle::read(Entry& entry, const Omissions& withheld, OwnerTools& tools) const {
  const std::string name = owners_name(entry.file.path, entry.source);
  HomeFile& file = entry.file;
  if (file.renewal != Renewal::kOnce && is_private(entry.source, false)) {
    withheld.credential_in_file(name);
    return false;
  }
  auto contents = files_.read(entry.source, kMaxCopiedBytes);
  if (!contents) {
    withheld.unreadable(name);
    return false;
  }
  file.contents = std::move(*contents);
  name_missing_helpers(file, withheld);
  if (file.renewal == Renewal::kOnce) {
    if (is_private(entry.source, false) || holds_credential(file.contents, suspicion_of(file)))
      tools.copied_credentials.push_back(printable(name));
    return true;
  }
  if (!holds_credential(file.contents, suspicion_of(file))) return true;
  const auto redacted =
      is_prose(file.path) ? without_credential_lines(file.contents) : std::nullopt;
  withheld.credential_in_file(redacted ? "lines of " + name : name);
  file.contents = redacted.value_or("");
  return redacted.has_value();
}

std::optional<Opaque> HomeBundle::finish(const OwnerTools& previous, OwnerTools& tools) {
  tools.stamp = std::to_string(stamp_.value());
  if (tools.stamp == previous.stamp) {
    tools.withheld = previous.withheld;
    tools.copied_credentials = previous.copied_credentials;
    return std::nullopt;
  }
  const Omissions withheld{tools.withheld, left_out_.agent};
  for (const Maker& make : makers_) {
    for (HomeFile& file : make(withheld)) add(std::move(file));
  }
  std::vector<HomeFile> files;
  for (auto& [path, entry] : entries_) {
    if (entry.source.empty() || read(entry, withheld, tools))
      files.push_back(std::move(entry.file));
  }
  return pack_home_files(files);
}

}  // namespace agentuser::owner::toolchains
