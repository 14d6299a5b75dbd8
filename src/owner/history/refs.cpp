#include "owner/history/refs.h"

namespace agentuser::owner::history {
namespace {

constexpr std::int64_t kLargestPackedFile = 4 << 20;

bool removes_ref(const Move& move) {
  return move.acts() && move.from.is_file() && (move.to.is_no_ref || move.to.is_directory());
}

}  // namespace

std::optional<Refs::Name> Refs::name_at(const std::string& path) const {
  const tree::OpenTree* tree = trees_.containing(path);
  if (tree == nullptr || !is_in_git(path, trees_.all().front().path)) return std::nullopt;
  // No part of a ref's name begins with a dot.
  const std::size_t git = path.rfind("/.git/");
  const std::size_t start =
      path.find("/refs/", std::max(tree->path.size(), git == std::string::npos ? 0 : git));
  if (start == std::string::npos) return std::nullopt;
  return Name{join_path(path.substr(0, start), git::kPackedRefsFile), path.substr(start + 1)};
}

bool Refs::is_packed_refs_file(const std::string& path) const {
  if (base_name(path) != git::kPackedRefsFile) return false;
  const auto beside = name_at(parent_path(path) + "/refs/any");
  return beside && beside->packed_path == path;
}

/// Returns null if its refs cannot be told.
const git::PackedRefs* Refs::parse(const Version& packed) {
  if (packed.exists() && packed.kind != Kind::kFile) return nullptr;
  const auto [entry, is_new] = parsed_.try_emplace(packed.contents);
  if (is_new && !packed.exists()) entry->second.emplace();
  if (is_new && packed.exists()) {
    const auto text =
        store_.contents().read(packed.contents, std::min(kLargestPackedFile, bytes_left_));
    if (text) {
      bytes_left_ -= std::ssize(*text);
      entry->second = git::parse_packed_refs(*text);
    }
  }
  std::optional<git::PackedRefs>& refs = entry->second;
  return refs ? &*refs : nullptr;
}

Version Refs::value_of(const std::string& path, const std::string& ref, const Version& loose,
                       const Version& packed) {
  const git::PackedRefs* refs = loose.exists() ? nullptr : parse(packed);
  if (refs == nullptr) return loose;
  if (!refs->contains(ref)) return {.is_no_ref = true};
  const std::string text = refs->at(ref) + "\n";
  const std::int64_t contents = store_.contents().add(text).id;
  store_.contents().release(contents);
  const Store::Origin origin = store_.origin_of(path, contents);
  return {.kind = Kind::kFile,
          .mode = packed.mode,
          .contents = contents,
          .by_agent =
              origin == Store::Origin::kUnknown ? packed.by_agent : origin == Store::Origin::kAgent,
          .stamp = {.size = std::ssize(text)}};
}

std::optional<std::vector<Observation>> Refs::values_changed(const std::string& packed_path,
                                                             const Observed& observed) {
  const Version seen = store_.last_seen(packed_path);
  const Observation packed =
      observed.packed != nullptr ? *observed.packed : Observation{{.before = seen, .after = seen}};
  std::set<std::string> names;
  for (const auto& entry : observed.loose) names.insert(entry.first);
  if (observed.packed != nullptr) {
    const git::PackedRefs* before = parse(packed.change.before);
    const git::PackedRefs* after = parse(packed.change.after);
    // A change of the mode alone is one of the file.
    if (before == nullptr || after == nullptr || before == after) return std::nullopt;
    std::vector<std::pair<std::string, std::string>> lines;
    std::ranges::set_symmetric_difference(*before, *after, std::back_inserter(lines));
    for (auto& line : lines) names.insert(std::move(line.first));
  }
  std::vector<Observation> changed;
  for (const std::string& name : names) {
    const std::string path = join_path(parent_path(packed_path), name);
    const auto found = observed.loose.find(name);
    if (found == observed.loose.end() && store_.last_seen(path).exists()) continue;
    Observation value =
        found == observed.loose.end() ? Observation{{.path = path}} : *found->second;
    Change& change = value.change;
    const bool is_loose = change.before.exists() && change.after.exists();
    // The packed line counts only where no file hides it afterwards.
    if (!change.after.exists()) value.actors |= packed.actors;
    change.before = value_of(path, name, change.before, packed.change.before);
    change.after = value_of(path, name, change.after, packed.change.after);
    if (!is_loose && have_same_contents(change.before, change.after)) continue;
    if (is_packed(change.after) && value.actors != kByOwner) change.after.by_agent = true;
    if (found == observed.loose.end() && values_left_ == 0) return std::nullopt;
    if (found == observed.loose.end()) --values_left_;
    changed.push_back(std::move(value));
  }
  return changed;
}

void Refs::restate(std::vector<Observation>& observations) {
  std::map<std::string, Observed> repositories;
  const auto note = [](Observation*& first, Observation& observation) {
    if (first == nullptr) first = &observation;
    if (first == &observation) return;
    // The file was looked at twice, and the two changes become one.
    first->change.after = observation.change.after;
    first->actors |= observation.actors;
    observation.change.path.clear();
  };
  for (Observation& observation : observations) {
    const std::string& path = observation.change.path;
    if (const auto name = name_at(path)) {
      note(repositories[name->packed_path].loose[name->ref], observation);
    } else if (is_packed_refs_file(path)) {
      note(repositories[path].packed, observation);
    }
  }
  std::vector<Observation> restated;
  for (const auto& [packed_path, observed] : repositories) {
    auto values = values_changed(packed_path, observed);
    if (!values) continue;
    std::ranges::move(*values, std::back_inserter(restated));
    if (observed.packed != nullptr) observed.packed->change.path.clear();
    for (const auto& entry : observed.loose) entry.second->change.path.clear();
  }
  std::erase_if(observations, [](const Observation& each) { return each.change.path.empty(); });
  std::ranges::move(restated, std::back_inserter(observations));
}

const Version& Refs::observe_packed(const std::string& path) {
  Version& packed = observed_[path];
  const auto file = trees_.open_file(path);
  if (packed.stamp != (file ? Stamp::of(stat_of(file->fd())) : Stamp()))
    packed = observe_path(store_, trees_, path);
  return packed;
}

Version Refs::observe(const std::string& path) {
  const Version loose = observe_path(store_, trees_, path);
  const auto name = loose.exists() ? std::nullopt : name_at(path);
  if (!name) return loose;
  Version value = value_of(path, name->ref, loose, observe_packed(name->packed_path));
  value.by_agent =
      value.exists() && store_.origin_of(path, value.contents) != Store::Origin::kOwner;
  return value;
}

void Refs::plan_directories(Plan& plan) {
  for (const auto& [path, move] : plan) {
    if (!move.acts() || !move.to.is_file()) continue;
    for (std::string above = parent_path(path); name_at(above); above = parent_path(above)) {
      if (!plan.contains(above) && trees_.open_file(above)) break;
      Move& directory = plan[above];
      // Whoever may read the ref may search its directory.
      const mode_t mode = move.to.mode | (move.to.mode & 0444U) >> 2U | S_IRWXU;
      if (directory.to.exists()) continue;
      directory.to =
          directory.from.is_directory() ? directory.from : Version{Kind::kDirectory, mode};
    }
  }
}

void Refs::plan_unpacking(Plan& plan) {
  std::map<std::string, std::set<std::string>> removed;
  for (const auto& [path, move] : plan) {
    const auto name = removes_ref(move) ? name_at(path) : std::nullopt;
    if (name) removed[name->packed_path].insert(name->ref);
  }
  for (auto& [path, names] : removed) {
    Move move = plan.contains(path) ? plan[path] : Move{observe_packed(path), observe_packed(path)};
    const git::PackedRefs* refs = parse(move.result());
    std::erase_if(names,
                  [&](const auto& name) { return refs == nullptr || !refs->contains(name); });
    if (refs == nullptr || names.empty()) continue;
    if (move.hold != Hold::kNone) {
      for (const std::string& name : names)
        plan[join_path(parent_path(path), name)].hold = move.hold;
      continue;
    }
    if (names.size() == refs->size()) {
      move.to = {};
    } else {
      const auto text = store_.contents().read(move.to.contents, kLargestPackedFile);
      move.to.contents = store_.contents().add(git::without_packed_refs(text.value(), names)).id;
      store_.contents().release(move.to.contents);
    }
    plan[path] = move;
  }
}

bool Refs::only_unpacks(const Plan& plan, const std::string& path) {
  const Move& move = plan.at(path);
  const git::PackedRefs* from =
      base_name(path) == git::kPackedRefsFile ? parse(move.from) : nullptr;
  const git::PackedRefs* to = from != nullptr ? parse(move.to) : nullptr;
  if (to == nullptr || from->size() == to->size()) return false;
  git::PackedRefs left = *from;
  std::erase_if(left, [&](const auto& ref) {
    const auto planned = plan.find(join_path(parent_path(path), ref.first));
    return planned != plan.end() && removes_ref(planned->second);
  });
  return left == *to;
}

}  // namespace agentuser::owner::history
