// An agent's private layer over the workstation's system, as the programs that make and use it
// know it. docs/security.md argues why it is safe.
#pragma once

#include "lib/base/fields.h"
#include "lib/protocol/codec.h"
#include "lib/protocol/layer_places.h"

namespace agentuser::inline protocol {

/// What a layer starts with, besides what any sandbox shows. A symlink's `contents` are its target.
struct SeedFile {
  std::string path;
  mode_t mode = 0;
  std::string contents;
  uid_t uid = 0;
  gid_t gid = 0;

  AGENTUSER_FIELDS(path, mode, contents, uid, gid)
};

struct LayerSeed {
  std::size_t stamp = 0;
  /// A list of SeedFile, parents first. Left out if the request had this stamp.
  std::optional<Opaque> files;

  AGENTUSER_FIELDS(stamp, files)
};

struct SeedRequest {
  static constexpr char kKind[] = "seed";
  using Reply = LayerSeed;
  std::size_t stamp = 0;

  AGENTUSER_FIELDS(stamp)
};

struct LayerPlan {
  /// The first of the agent's private ids.
  id_t first_id = 0;
  /// Where the layer is kept.
  std::string directory;
  /// The policy's [system] expose, which the layer shows and does not copy.
  std::vector<std::string> exposed;

  AGENTUSER_FIELDS(first_id, directory, exposed)
};

/// What agentuser-layer is started with, as the agent.
struct LayerStart {
  std::string name;
  std::vector<std::string> exposed;
  /// The shared trees.
  std::vector<std::string> trees;
  /// The user namespace of the logins.
  int users = -1;
  /// A detached mount of the layer's directory.
  int directory = -1;
  /// A LayerSeed's files, open for reading.
  int seed = -1;
  /// A socket for one packet: kInitReady with the namespaces, or else an ErrorReply's message.
  int result = -1;

  AGENTUSER_FIELDS(name, exposed, trees, users, directory, seed, result)
};

}  // namespace agentuser::inline protocol
