#include "owner/history/apply.h"

#include <unistd.h>

#include <cstdio>

#include "lib/base/failpoint.h"
#include "owner/history/refs.h"
#include "owner/review/sides.h"

namespace agentuser::owner::history {
namespace {

/// A directory has to go before something else can take its name, and the other way round.
bool needs_removal(const Move& move) {
  return move.from.exists() &&
         (!move.to.exists() || move.from.is_directory() != move.to.is_directory());
}

class Applier {
 public:
  Applier(Store& store, const tree::Trees& trees, const std::string& staging_name)
      : store_(store), trees_(trees), refs_(store, trees), staging_(staging_name.c_str()) {}

  using Action = void (Applier::*)(const std::string& path, Move& move);

  void attempt(Action action, const std::string& path, Move& move) try {
    if (move.acts()) (this->*action)(path, move);
  } catch (const Error& error) {
    move.hold = Hold::kFailed;
    failures[path] = error.what();
  }

  /// The agent may have closed a directory in which there is work to do.
  void unlock(const std::string& path, Move& move) {
    const auto directory = move.from.is_directory() ? trees_.open_file(path) : std::nullopt;
    if (directory && directory->is_directory() && tree::is_shut_to_its_user(*directory))
      tree::unlock_directory(*directory);
  }

  void remove(const std::string& path, Move& move) {
    if (!needs_removal(move)) return;
    const Version now = observe_path(store_, trees_, path);
    if (!now.exists() || have_same_contents(now, move.to)) return;
    const Fd parent = open_parent(path);
    const review::Writable writable(parent);
    if (!have_same_contents(now, move.from)) {
      move.hold = Hold::kConflict;
    } else if (::unlinkat(parent.get(), base_name(path).c_str(),
                          now.is_directory() ? AT_REMOVEDIR : 0) < 0) {
      if (errno != ENOTEMPTY) throw_errno("remove it");
      move.hold = Hold::kConflict;
    }
    owners_failpoint("undo-removed");
  }

  void place(const std::string& path, Move& move) {
    if (!move.to.exists() || (move.to.is_directory() && move.from.is_directory())) return;
    const Fd parent = open_parent(path);
    const review::Writable writable(parent);
    const std::string name = base_name(path);
    ::unlinkat(parent.get(), staging_, 0);
    const Version now =
        move.to.is_directory() ? observe_path(store_, trees_, path) : refs_.observe(path);
    if (move.to.is_directory() ? now.is_directory() : are_same(now, move.to)) return;
    if (is_packed(now) && have_same_contents(now, move.to)) return;
    if (!have_same_contents(now, needs_removal(move) ? Version() : move.from)) {
      move.hold = Hold::kConflict;
    } else if (move.to.is_directory()) {
      check(::mkdirat(parent.get(), name.c_str(), move.to.mode | S_IRWXU), "make it");
    } else if (move.to.kind == Kind::kUnstored) {
      tree::Inode file = tree::open_or_throw(parent.get(), name);
      if (file.is_regular() && file.links() == 1) set_mode(file, move.to.mode);
    } else {
      replace(parent, name, now, move);
    }
    owners_failpoint("undo-placed");
  }

  void set_directory_mode(const std::string& path, Move& move) {
    auto directory = move.to.kind == Kind::kDirectory ? trees_.open_file(path) : std::nullopt;
    if (directory && directory->is_directory() && describe_file(*directory).mode != move.to.mode)
      set_mode(*directory, move.to.mode);
  }

  std::map<std::string, std::string> failures;

 private:
  [[nodiscard]] Fd open_parent(const std::string& path) const {
    const auto parent = trees_.open_file(parent_path(path));
    Fd opened = parent && parent->is_directory() ? parent->reopen() : Fd();
    check(opened.get(), "open its directory");
    return opened;
  }

  void stage(const Fd& parent, const Version& version) {
    if (version.kind == Kind::kSymlink) {
      const std::string target = store_.contents().read(version.contents, PATH_MAX).value_or("");
      check(::symlinkat(target.c_str(), parent.get(), staging_), "make it");
      return;
    }
    Fd file(::openat(parent.get(), staging_, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
    store_.contents().copy_to(version.contents, check(file.get(), "write it"));
    tree::Inode staged(std::move(file));
    set_mode(staged, version.mode);
  }

  // The file is always replaced, and never written in place, since it may have other names.
  void replace(const Fd& parent, const std::string& name, const Version& now, Move& move) try {
    stage(parent, move.to);
    owners_failpoint("undo-staged");
    // The owner's editor may have saved the file meanwhile.
    const auto present = tree::Inode::open(parent.get(), name);
    if (present ? describe_file(*present).stamp.has_contents_of(now.stamp)
                : !now.exists() || is_packed(now)) {
      check(::renameat(parent.get(), staging_, parent.get(), name.c_str()), "replace it");
    } else {
      move.hold = Hold::kConflict;
      ::unlinkat(parent.get(), staging_, 0);
    }
  } catch (const Error&) {
    ::unlinkat(parent.get(), staging_, 0);
    throw;
  }

  Store& store_;
  const tree::Trees& trees_;
  Refs refs_;
  const char* staging_;
};

}  // namespace

bool needs_hand_back(const tree::Trees& trees, const Plan& plan) {
  std::set<std::string> parents;
  const auto is_anothers = [&](const std::optional<tree::Inode>& file) {
    return file && file->is_directory() && file->uid() != ::geteuid();
  };
  for (const auto& [path, move] : plan) {
    if (!move.acts()) continue;
    parents.insert(parent_path(path));
    if (move.from.is_directory() && move.to.is_directory() && is_anothers(trees.open_file(path)))
      return true;
  }
  return std::ranges::any_of(parents, [&](const std::string& path) {
    const auto directory = trees.open_file(path);
    return is_anothers(directory) &&
           ((directory->mode() & S_ISVTX) != 0 || ::access(directory->path().c_str(), W_OK) < 0);
  });
}

std::map<std::string, std::string> apply_plan(Store& store, const tree::Trees& trees, Plan& plan,
                                              const std::string& staging_name) {
  Applier applier(store, trees, staging_name);
  const auto parents_first = [&](Applier::Action action, const auto& is_due) {
    for (auto& [path, move] : plan) {
      if (is_due(path, move)) applier.attempt(action, path, move);
    }
  };
  const auto parents_last = [&](Applier::Action action) {
    for (auto entry = plan.rbegin(); entry != plan.rend(); ++entry)
      applier.attempt(action, entry->first, entry->second);
  };
  // git's refs come after its objects, so that none ever names an object that is not there yet.
  const auto is_early = [](const std::string& path, const Move& move) {
    return move.to.is_directory() || path.find("/objects/") != std::string::npos;
  };
  parents_first(&Applier::unlock, [](const std::string&, const Move&) { return true; });
  parents_last(&Applier::remove);
  parents_first(&Applier::place, is_early);
  parents_first(&Applier::place, std::not_fn(is_early));
  parents_last(&Applier::set_directory_mode);
  for (const tree::OpenTree& tree : trees.all()) {
    if (const Fd top = tree.top.reopen()) check(::syncfs(top.get()), "write", tree.path);
  }
  return std::move(applier.failures);
}

}  // namespace agentuser::owner::history
