#include "planner/system_survey.h"

#include <unistd.h>

#include <array>
#include <filesystem>

#include "lib/base/credential_text.h"
#include "lib/base/error.h"
#include "lib/base/file_stamp.h"
#include "lib/base/files.h"
#include "lib/base/locations.h"
#include "lib/base/system_paths.h"

namespace agentuser::planner {
namespace {

constexpr std::size_t kMaxSurveyDepth = 32;
/// Generated data changes with dpkg's status, so deep inside it nothing else has to be watched.
constexpr std::size_t kWatchedDataDepth = 1;

constexpr char kDpkgDatabase[] = "/var/lib/dpkg";
constexpr char kSystemRemedy[] = "ask an administrator to add it to the policy's [system] expose";
constexpr char kIsPrivate[] = "may name this workstation or a person, or hold a credential";
constexpr char kWasChanged[] = "was changed on this workstation, and may describe the site";

/// Packages of every kind put files here, and development tools read them.
constexpr std::array kCommonPlaces{"/etc/profile.d", "/etc/bash_completion.d", "/etc/dpkg/origins"};
/// Root shows chosen parts of these, or writes its own.
constexpr auto kRootsOwnEntries =
    std::to_array<std::string_view>({"ssl", "pki", "ssh", "default", "gitconfig"});

bool is_name_letter(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_' || letter == '-';
}

bool has_word(const std::string& text, const std::string& word) {
  for (std::size_t at = text.find(word); at != text.npos; at = text.find(word, at + 1)) {
    const bool starts = at == 0 || !is_name_letter(word.front()) || !is_name_letter(text[at - 1]);
    if (starts && !is_name_letter(text[at + word.size()])) return true;
  }
  return false;
}

class Surveyor {
 public:
  Surveyor(const PackagePaths& packages, const Workstation& workstation)
      : packages_(packages), workstation_(workstation) {}

  SystemSurvey survey() && {
    for (const auto& [path, known] : packages_) {
      const std::string parent = parent_path(path);
      const std::string name = base_name(path);
      const bool is_roots = parent == "/etc" && (is_basic_etc_entry(name) ||
                                                 std::ranges::count(kRootsOwnEntries, name) != 0);
      // Only a tool's data is of use, and another package's may be anybody's work.
      const PackageKind least = parent == "/etc" ? PackageKind::kServer : PackageKind::kTool;
      if ((parent == "/etc" || parent == "/var/lib") && !is_roots && known.kind >= least)
        add(path, known.kind);
    }
    for (const char* path : kCommonPlaces) add(path, PackageKind::kTool);
    result_.paths.emplace_back(kDpkgDatabase);
    result_.watched.push_back(join_path(kDpkgDatabase, "status"));
    // An upgrade of agentuser may change these rules.
    result_.watched.push_back(join_path(kLibexecDirectory, "agentuser-planner"));
    result_.stamp = stamp_of(result_.watched, workstation_);
    return std::move(result_);
  }

 private:
  struct Shown {
    std::vector<std::string> paths;
    bool is_whole = false;
    /// A directory that anyone writes is replaced, which takes a mount of its own.
    std::vector<std::string> scratch;
  };

  void add(const std::string& path, PackageKind kind) {
    if (!may_show_from_system(path)) return;
    Shown shown = visit(path, kind, 0);
    shown.paths.insert(shown.paths.end(), shown.scratch.begin(), shown.scratch.end());
    if (result_.paths.size() + shown.paths.size() > kMaxSystemPaths) {
      leave_out(result_.left_out, path, "is past the limit on the system's mounts", kSystemRemedy);
      return;
    }
    result_.paths.insert(result_.paths.end(), shown.paths.begin(), shown.paths.end());
  }

  /// `kind` is that of the directory above, which counts for what no package lists.
  // NOLINTNEXTLINE(misc-no-recursion): kMaxSurveyDepth bounds it.
  Shown visit(const std::string& path, PackageKind kind, std::size_t depth) {
    const bool is_data = path.starts_with("/var/");
    if (!is_data || depth <= kWatchedDataDepth) result_.watched.push_back(path);
    const auto listed = packages_.find(path);
    if (listed != packages_.end() && kind != PackageKind::kTool && depth > 0)
      kind = listed->second.kind;
    struct stat status {};
    if (++entries_ > kMaxSurveyedEntries || depth > kMaxSurveyDepth ||
        ::lstat((workstation_.top + path).c_str(), &status) != 0 ||
        status.st_uid != workstation_.administrator || kind == PackageKind::kSystem) {
      return {};
    }
    if (S_ISDIR(status.st_mode)) {
      if ((status.st_mode & S_IWOTH) != 0) return is_data ? Shown{{}, false, {path}} : Shown{};
      return (status.st_mode & S_IROTH) != 0 ? visit_directory(path, kind, depth) : Shown{};
    }
    const bool is_as_shipped = listed != packages_.end() && listed->second.is_as_shipped;
    if ((status.st_mode & S_IROTH) == 0 || (!is_as_shipped && !may_show_file(path, status, kind)))
      return {};
    return {{path}, true};
  }

  // NOLINTNEXTLINE(misc-no-recursion)
  Shown visit_directory(const std::string& path, PackageKind kind, std::size_t depth) {
    Shown all{.is_whole = true};
    for (const std::string& name : list_directory(workstation_.top + path)) {
      const Shown part = visit(join_path(path, name), kind, depth + 1);
      all.is_whole = all.is_whole && part.is_whole;
      all.paths.insert(all.paths.end(), part.paths.begin(), part.paths.end());
      all.scratch.insert(all.scratch.end(), part.scratch.begin(), part.scratch.end());
    }
    if (all.is_whole) all.paths = {path};
    return all;
  }

  bool may_show_file(const std::string& path, const struct stat& status, PackageKind kind) {
    const std::string real = workstation_.top + path;
    if (S_ISLNK(status.st_mode)) return !is_private(path, std::filesystem::read_symlink(real));
    if (!S_ISREG(status.st_mode)) return false;
    if (kind != PackageKind::kTool) {
      if (kind == PackageKind::kOther && packages_.contains(path))
        leave_out(result_.left_out, path, kWasChanged, kSystemRemedy);
      return false;
    }
    // Only an index or a compiled format is this large.
    if (std::cmp_greater(status.st_size, kSmallFileLimit) && path.starts_with("/var/")) return true;
    const bool may_show =
        std::cmp_less_equal(status.st_size, kSmallFileLimit) && !is_private(path, read_file(real));
    if (!may_show) leave_out(result_.left_out, path, kIsPrivate, kSystemRemedy);
    return may_show;
  }

  /// Data under /var/lib is made from /usr, and is full of words such as "euler" and "ada". There a
  /// name counts only where it is used as a host's or a person's.
  [[nodiscard]] bool is_private(const std::string& path, const std::string& contents) const {
    const bool is_data = path.starts_with("/var/");
    const std::string text = to_lower(base_name(path) + "\n" + contents);
    const auto names_any = [&](const std::set<std::string>& names, const std::string& prefix) {
      return std::ranges::any_of(names, [&](const std::string& name) {
        constexpr std::size_t kLongestCommonWord = 16;
        return has_word(text, is_data && name.size() <= kLongestCommonWord ? prefix + name : name);
      });
    };
    return names_any(workstation_.names, "@") || names_any(workstation_.people, "/home/") ||
           (!is_data && holds_credential(contents));
  }

  const PackagePaths& packages_;
  const Workstation& workstation_;
  SystemSurvey result_;
  std::size_t entries_ = 0;
};

}  // namespace

Workstation Workstation::current() {
  constexpr std::size_t kMaxPasswdBytes = 64U << 20U;
  constexpr uid_t kFirstPerson = 1000;
  constexpr uid_t kLastPerson = 60000;
  Workstation workstation;
  std::array<char, 256> host{};
  ::gethostname(host.data(), host.size() - 1);
  workstation.names = {to_lower(host.data()), split(to_lower(host.data()), '.').front(),
                       std::string(trim(read_file_if_present("/etc/machine-id").value_or("")))};
  // These names are an installer's default, and tell nothing.
  for (const char* name : {"", "localhost", "debian", "ubuntu"}) workstation.names.erase(name);
  for (const std::string& line : split(read_file("/etc/passwd", kMaxPasswdBytes), '\n')) {
    const std::vector<std::string> fields = split(line, ':');
    const uid_t uid = fields.size() > 2 ? parse_integer<uid_t>(fields[2]).value_or(0) : 0;
    if (uid >= kFirstPerson && uid <= kLastPerson && !fields[0].starts_with("agent-"))
      workstation.people.insert(to_lower(fields[0]));
  }
  workstation.people.erase("");
  return workstation;
}

SystemSurvey survey_system(const PackagePaths& packages, const Workstation& workstation) {
  return Surveyor(packages, workstation).survey();
}

std::size_t stamp_of(const std::vector<std::string>& paths, const Workstation& workstation) {
  FileStamp stamp;
  for (const std::string& path : paths) stamp.add_file(workstation.top + path);
  for (const auto* names : {&workstation.names, &workstation.people}) {
    for (const std::string& name : *names) stamp.add(name);
  }
  return stamp.value();
}

}  // namespace agentuser::planner
