#include "owner/toolchains/copies.h"

#include <fmt/format.h>

#include "lib/base/error.h"
#include "lib/base/formatting.h"

namespace agentuser::owner::toolchains {

void Copier::gather(const std::string& source, const std::string& target, int depth,
                    Batch& batch) const {
  if (++batch.entries > kMaxCopiedEntries) {
    throw Error(fmt::format("copies are limited to {} files in all; --expose has no such limit",
                            kMaxCopiedEntries));
  }
  const auto resolved = files_.resolve(source);
  if (!resolved) {
    if (depth > 0) return;
    throw Error(is_directory(source) || path_exists(source) ? "an agent can change it"
                                                            : "it does not exist");
  }
  if (is_directory(resolved->path)) {
    if (is_within(files_.home(), resolved->path)) throw Error("it holds your whole home");
    if (depth == kMaxCopyDepth) {
      throw Error(fmt::format("it is more than {} directories deep", kMaxCopyDepth));
    }
    for (const std::string& name : files_.list(resolved->path)) {
      // A repository's history is large, and its configuration may hold a token.
      if (name == ".git") continue;
      gather(join_path(resolved->path, name), join_path(target, name), depth + 1, batch);
    }
    return;
  }
  auto contents = files_.read(resolved->path, kMaxCopiedBytes - batch.bytes + 1);
  if (!contents) {
    if (depth > 0) return;
    throw Error("it is not a file that you can read");
  }
  batch.bytes += contents->size();
  if (batch.bytes > kMaxCopiedBytes) {
    throw Error(fmt::format("copies are limited to {} in all; --expose has no such limit",
                            format_bytes(kMaxCopiedBytes)));
  }
  batch.files.push_back(
      {.path = target, .contents = std::move(*contents), .executable = is_program(resolved->path)});
}

void Copier::copy(const std::string& source, const std::string& target) {
  Batch batch{.bytes = bytes_, .entries = entries_};
  try {
    gather(source, target, 0, batch);
  } catch (const Error& error) {
    tools_.notes.push_back(
        fmt::format("{} was not copied: {}.", files_.abbreviated(source), error.what()));
    return;
  }
  bytes_ = batch.bytes;
  entries_ = batch.entries;
  for (HomeFile& file : batch.files) tools_.home_files.push_back(std::move(file));
}

void Copier::copy(const std::string& source) {
  const std::string short_name = files_.abbreviated(source);
  copy(source, short_name.starts_with("~/") ? short_name.substr(2) : base_name(source));
}

}  // namespace agentuser::owner::toolchains
