// The directory in which the changes of an agent in `review` are kept.
#pragma once

namespace agentuser {

/// overlayfs's two directories, and the one that dates the changes.
inline constexpr char kUpperName[] = "upper";
inline constexpr char kWorkName[] = "work";
inline constexpr char kMarksName[] = "marks";
/// Named for the version of its format.
inline constexpr char kMarksFile[] = "marks/1";
/// Its time is that of the last start, until the changes made since have been dated.
inline constexpr char kStartName[] = "started";

}  // namespace agentuser
