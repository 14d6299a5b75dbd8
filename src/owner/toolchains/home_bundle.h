// The files for an agent's home. The owner's files are only listed at each start, and are read
// when that list shows a change.
#pragma once

#include <functional>

#include "lib/base/file_stamp.h"
#include "lib/protocol/home_files.h"
#include "lib/protocol/owner_tools.h"
#include "lib/protocol/toolchains.h"
#include "owner/toolchains/private_paths.h"
#include "owner/toolchains/remedies.h"

namespace agentuser::owner::toolchains {

/// These two limits count all of the owner's files together.
inline constexpr std::size_t kMaxCopiedBytes = 64U << 20U;
inline constexpr std::size_t kMaxCopiedEntries = 20000;
/// This keeps one large file of a set-up from using the room of all others.
inline constexpr std::size_t kMaxSetupFileBytes = 16U << 20U;
inline constexpr int kMaxCopyDepth = 32;

class HomeBundle {
 public:
  using Maker = std::function<std::vector<HomeFile>(const Omissions&)>;

  HomeBundle(const OwnerFiles& files, const PrivatePlaces& places, const Omissions& left_out);

  /// Of two files with one path the first stays, unless the second can be merged into it.
  void add(HomeFile file);
  /// Has `make` add files, if they are needed. They may depend on `input` alone.
  void add_later(std::string_view input, Maker make);
  /// Copies a file or directory once, whole or not at all, with whatever credentials it holds.
  void copy(const std::string& source, const std::string& target);
  /// Keeps a file or directory up to date, without its credentials and without the targets that
  /// match `skip`. False if nothing is there or it is refused.
  bool carry(const std::string& source, const std::string& target,
             const std::vector<std::string>& skip = {});

  /// Fills in `stamp`, `withheld` and `copied_credentials`. Empty if the files are those that went
  /// with `previous`.
  std::optional<Opaque> finish(const OwnerTools& previous, OwnerTools& tools);

 private:
  struct Entry {
    HomeFile file;
    /// The real path of the owner's file, or "" if `file` has its contents.
    std::string source;
  };
  struct Walk {
    /// kOnce for a copy.
    Renewal renewal = Renewal::kOnce;
    std::vector<std::string> skip;
    std::vector<Entry> found;
  };

  void insert(Entry entry);
  void gather(const std::string& path, const std::string& target, int depth, Walk& walk);
  void gather_link(const std::string& path, const std::string& target, int depth, Walk& walk);
  void gather_directory(const std::string& path, const std::string& target, int depth, Walk& walk);
  [[nodiscard]] bool is_private(const std::string& path, bool is_directory) const;
  /// The owner's path to `source` that is also its place inside, if there is one.
  [[nodiscard]] std::string owners_name(const std::string& target, const std::string& source) const;
  void name_missing_helpers(const HomeFile& file, const Omissions& withheld) const;
  bool read(Entry& entry, const Omissions& withheld, OwnerTools& tools) const;

  const OwnerFiles& files_;
  const PrivatePlaces& places_;
  Omissions left_out_;
  std::multimap<std::string, Entry> entries_;
  std::vector<Maker> makers_;
  /// The targets of `carry`, each with a slash in front.
  std::set<std::string> carried_;
  FileStamp stamp_;
  std::size_t bytes_ = 0;
  std::size_t visited_ = 0;
};

/// Replaces each line that may hold a credential with one that says so. Empty if none does.
std::optional<std::string> without_credential_lines(const std::string& text);

}  // namespace agentuser::owner::toolchains
