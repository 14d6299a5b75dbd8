#include "owner/keeper/granter.h"

#include <unistd.h>

#include <memory>

namespace agentuser::owner::keeper {
namespace {

/// Each batch costs one flush of the ledger. While one waits for that, an earlier one is written
/// and a later one is gathered.
constexpr long kLargestBatch = 2048;
constexpr std::size_t kBatchesInFlight = 3;

std::size_t affordable_batch_size() {
  const long spare = ::sysconf(_SC_OPEN_MAX) - 2 * static_cast<long>(tree::kMaxSharedDepth);
  return static_cast<std::size_t>(
      std::clamp(spare / (long{kBatchesInFlight} + 2), 16L, kLargestBatch));
}

/// Linux clears the setgid bit when somebody outside the file's group sets its ACL.
bool would_lose_setgid(const tree::Inode& file, const Identity& user) {
  return (file.mode() & S_ISGID) != 0 && file.gid() != user.gid &&
         std::ranges::count(user.groups, file.gid()) == 0;
}

}  // namespace

Granter::Granter(Context context)
    : context_(std::move(context)),
      parties_(tree::parties_of(context_.config)),
      batch_size_(affordable_batch_size()) {}

void Granter::grant_all(tree::ProgressCounter& counter) {
  context_.warnings.clear(
      {WarningKind::kForeignFile, WarningKind::kHardLink, WarningKind::kNotChanged});
  links_.take_incomplete();
  for (const tree::OpenTree& tree : context_.trees.all()) grant(tree.path, true, counter);
  flush();
  for (const auto& path : links_.take_incomplete())
    context_.warnings.add(WarningKind::kHardLink, path);
}

void Granter::grant(const std::string& path, bool recursive, tree::ProgressCounter& counter) {
  context_.trees.walk_from(path, [&](const tree::OpenTree& tree, const tree::WalkEntry& entry) {
    counter.step();
    if (batch_.changes.size() >= batch_size_) start_batch();
    try {
      return visit(tree, entry, recursive);
    } catch (const SystemError& error) {
      if (error.number() != ENOENT && error.number() != ESTALE) {
        context_.warnings.add(WarningKind::kNotChanged, entry.path);
      }
      return Fd();
    }
  });
}

bool Granter::finish() {
  flush();
  return links_.take_incomplete().empty();
}

Fd Granter::visit(const tree::OpenTree& tree, const tree::WalkEntry& entry, bool recursive) {
  if (entry.depth > tree::kMaxSharedDepth) return {};
  auto file = tree::Inode::open(entry.directory, entry.name, entry.type);
  if (!file || file->mount() != tree.top.mount()) return {};
  const bool needs_repair = file->uid() != parties_.agent || context_.on_agents_file(entry.path) ||
                            tree::is_shut_to_its_user(*file);
  if (!file->is_regular() && !file->is_directory()) return {};
  if (entry.depth > 0 && file->uid() == parties_.owner && tree::is_private_data(*file, parties_)) {
    tree::repair(*file, parties_);
    return {};
  }

  const bool hidden = context_.is_hidden(entry.path);
  const bool descend = recursive && !hidden && file->is_directory();
  if (!needs_repair) return descend ? file->reopen() : Fd();
  if (file->uid() == parties_.owner) {
    Fd listing = descend ? file->reopen() : Fd();
    share_file(std::move(*file), entry, hidden);
    return listing;
  }
  const tree::Permissions now = file->permissions();
  const bool ours = file->uid() == parties_.agent || (parties_.peers.contains(file->uid()) &&
                                                      now.access.users.contains(parties_.owner));
  if (!ours) {
    // What another agent makes in a shared git directory inherits this one's entry too.
    if (!tree::names_user(now, parties_.agent))
      context_.warnings.add(WarningKind::kForeignFile, entry.path);
  } else if (tree::shared(now, parties_) != now && !context_.acl_helper(*file) &&
             file->uid() == parties_.agent) {
    context_.warnings.add(WarningKind::kNotChanged, entry.path);
  }
  return descend ? file->reopen() : Fd();
}

void Granter::share_file(tree::Inode file, const tree::WalkEntry& entry, bool hidden) {
  const std::string& path = entry.path;
  tree::Permissions from = file.permissions();
  tree::Permissions to =
      hidden ? tree::revoked(from, std::nullopt, {}, parties_) : tree::shared(from, parties_);
  if (to == from) return;
  if (!hidden && file.is_regular() && file.links() > 1 && !links_.count(file, entry)) return;

  // Permissions that already name an agent are not the original ones, so the ledger does not record
  // them.
  const bool untouched =
      !tree::names_user(from, parties_.agent) && !tree::names_a_peer(from, parties_);
  const std::string record = untouched ? tree::LedgerWriter::line_for(file.id(), from) : "";
  if (!hidden && would_lose_setgid(file, context_.config.owner)) {
    context_.ledger.append(record);
    if (!context_.acl_helper(file)) context_.warnings.add(WarningKind::kNotChanged, path);
    return;
  }
  if (batch_.changes.empty() && !writing_.empty()) batch_.changes.reserve(batch_size_);
  batch_.ledger_lines += record;
  batch_.changes.push_back({std::move(file), std::move(from), std::move(to), path});
}

Granter::Failures Granter::write_batch(Batch batch) const {
  context_.ledger.append(batch.ledger_lines);
  Failures failures;
  for (Change& change : batch.changes) {
    try {
      // A chmod since the file was read must not be undone.
      if (change.file.refresh() && change.file.permissions() != change.from) {
        if (tree::names_user(change.to, parties_.agent)) tree::repair(change.file, parties_);
      } else {
        change.file.set_permissions(change.from, change.to);
      }
    } catch (const SystemError& error) {
      if (error.number() == ENOSPC || error.number() == EDQUOT) {
        throw Error(SystemError("cannot share " + change.path, error.number()).what(),
                    "free some space there, or use --share mapped, which writes nothing");
      }
      if (error.number() != ENOENT && error.number() != ESTALE) failures.push_back(change.path);
    }
  }
  return failures;
}

void Granter::start_batch() {
  if (writing_.empty()) {
    // Growing the descriptor table stalls a process that has threads, so it is done before them.
    const std::size_t highest = (kBatchesInFlight + 1) * batch_size_ + tree::kMaxSharedDepth;
    Fd(::fcntl(batch_.changes.front().file.fd(), F_DUPFD_CLOEXEC, highest)).reset();
  }
  if (writing_.size() == kBatchesInFlight) await_batch();
  // If no thread can be started, the batch is written when await_batch() asks for it.
  writing_.push_back(std::async(std::launch::async | std::launch::deferred,
                                [this, batch = std::make_shared<Batch>(std::exchange(batch_, {}))] {
                                  return write_batch(std::move(*batch));
                                }));
}

void Granter::await_batch() {
  auto oldest = std::move(writing_.front());
  writing_.pop_front();
  for (const auto& path : oldest.get()) context_.warnings.add(WarningKind::kNotChanged, path);
}

void Granter::flush() {
  for (const auto& path : write_batch(std::exchange(batch_, {}))) {
    context_.warnings.add(WarningKind::kNotChanged, path);
  }
  while (!writing_.empty()) await_batch();
}

}  // namespace agentuser::owner::keeper
