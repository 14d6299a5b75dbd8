#pragma once

#include <cstddef>
#include <string_view>

namespace agentuser::gateway {

/// Reads big-endian fields. Past the end it gives zeros and empty text, and remembers the failure,
/// so a parser checks once.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  std::string_view bytes(std::size_t count) {
    if (count > rest_.size()) {
      failed_ = true;
      rest_ = {};
      return {};
    }
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  std::size_t number(std::size_t width) {
    std::size_t value = 0;
    for (const char byte : bytes(width)) value = value << 8U | static_cast<unsigned char>(byte);
    return value;
  }

  /// The bytes that follow a length of `width` bytes.
  std::string_view counted(std::size_t width) { return bytes(number(width)); }

  [[nodiscard]] std::size_t left() const { return rest_.size(); }
  [[nodiscard]] bool failed() const { return failed_; }

 private:
  std::string_view rest_;
  bool failed_ = false;
};

}  // namespace agentuser::gateway
