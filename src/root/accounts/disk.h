// An agent's own space: its home, its review layer and its layer over the system, and the hard
// limit on them.
//
// The limit is a user quota if their filesystem enforces those, and the agent has one uid.
// Otherwise the directories are links into an ext4 image of that size, which systemd mounts. The
// agent never has the image itself, so root mounts nothing that it could have forged.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <vector>

#include "lib/base/agent_name.h"
#include "lib/base/error.h"

namespace agentuser::root::accounts {

/// These two are among an agent's state. Only an agent that has had root has the second.
inline constexpr char kReviewEntry[] = "review";
inline constexpr char kLayerEntry[] = "root";

struct DoesNotFit : Error {
  DoesNotFit(const std::string& cause, std::uint64_t bytes)
      : Error(cause, "a larger --disk", ErrorKind::kInvalid), least(bytes) {}

  /// A limit that would do.
  std::uint64_t least;
};

class Disk {
 public:
  Disk(const AgentName& name, uid_t uid);

  /// The limit that was last put in force.
  [[nodiscard]] std::optional<std::uint64_t> limit() const;
  /// None of the agent's processes exists. Can be repeated after a crash, with any limit. It also
  /// finishes a renew() that a crash interrupted.
  void limit_to(std::optional<std::uint64_t> bytes) const;
  /// The bytes in use. It walks the directories, and so takes as long as they are large.
  [[nodiscard]] std::uint64_t measure() const;
  /// Puts a new, empty directory in the place of kReviewEntry's or kLayerEntry's.
  void renew(const char* entry) const;
  /// None of the agent's processes exists.
  void remove() const;

 private:
  /// `image` is where that is to be mounted, or empty for plain directories.
  void move_to(const std::string& image, std::uint64_t bytes) const;
  void remove_unused_images() const;
  [[nodiscard]] std::string state_entry(const char* entry) const;
  [[nodiscard]] std::size_t areas_in(const std::string& image) const;
  /// `unit` is the option that tells du what to add up.
  [[nodiscard]] std::uint64_t add_up(const char* unit) const;

  std::string name_;
  uid_t uid_;
  std::string limit_file_;
  /// The home comes first.
  std::vector<std::string> areas_;
};

bool can_limit_disks();
/// If the directory is a link into an image, makes sure that this is mounted.
void mount_image_of(const std::string& area);

}  // namespace agentuser::root::accounts
