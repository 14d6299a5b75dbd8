#include "gateway/address_book.h"

#include <unistd.h>

#include <algorithm>

#include "gateway/bounds.h"
#include "lib/base/error.h"
#include "lib/base/text.h"

namespace agentuser::gateway {
namespace {

constexpr char kBookName[] = "the address book";
constexpr std::size_t kMaxBookLines = 2 * kMaxRememberedAddresses;
constexpr std::size_t kMaxBookBytes = kMaxBookLines * 512;

std::string book_line(const std::string& name, const net::IpAddress& address) {
  return address.str() + " " + name + "\n";
}

}  // namespace

AddressBook::AddressBook(Fd file, Time now) : file_(std::move(file)) {
  check(lseek(file_.get(), 0, SEEK_SET), "rewind", kBookName);
  std::vector<std::string> lines = split(read_all(file_.get(), kMaxBookBytes, kBookName), '\n');
  // What follows the last line feed is empty, or was cut short.
  lines.pop_back();
  for (const std::string& line : lines) {
    const std::vector<std::string> parts = words(line);
    const auto address = parts.size() == 2 ? net::IpAddress::parse(parts[0]) : std::nullopt;
    if (address) insert(parts[1], *address, now);
  }
  lines_ = lines.size();
}

void AddressBook::remember(const std::string& name, const net::IpAddress& address, Time now) {
  if (!insert(name, address, now)) return;
  try {
    if (++lines_ < kMaxBookLines) {
      write_all(file_.get(), book_line(name, address));
    } else {
      rewrite_file();
    }
  } catch (const SystemError&) {
    // The only cost is that clients must look their names up again after a restart.
  }
}

std::vector<std::string> AddressBook::names_of(const net::IpAddress& address, Time now) const {
  std::vector<std::string> names;
  for (auto entry = entries_.rbegin(); entry != entries_.rend(); ++entry) {
    if (now - entry->used > kAddressLifetime) break;
    if (entry->address == address) names.push_back(entry->name);
  }
  return names;
}

std::vector<net::IpAddress> AddressBook::addresses_of(const std::string& name, Time now) const {
  std::vector<net::IpAddress> addresses;
  for (auto entry = entries_.rbegin(); entry != entries_.rend(); ++entry) {
    if (now - entry->used > kAddressLifetime) break;
    if (entry->name == name) addresses.push_back(entry->address);
  }
  return addresses;
}

bool AddressBook::insert(const std::string& name, const net::IpAddress& address, Time now) {
  const std::size_t known = std::erase_if(
      entries_, [&](const Entry& entry) { return entry.address == address && entry.name == name; });
  if (entries_.size() == kMaxRememberedAddresses) entries_.erase(entries_.begin());
  entries_.push_back({address, name, now});
  return known == 0;
}

void AddressBook::rewrite_file() {
  std::string text;
  for (const Entry& entry : entries_) text += book_line(entry.name, entry.address);
  check(ftruncate(file_.get(), 0), "empty", kBookName);
  check(lseek(file_.get(), 0, SEEK_SET), "rewind", kBookName);
  lines_ = entries_.size();
  write_all(file_.get(), text);
}

net::IpAddress stand_in_address(const std::string& name) {
  const std::size_t hash = std::hash<std::string>{}(name);
  // In 240.0.0.0/5.
  const std::array bytes{static_cast<std::uint8_t>(240U | (hash >> 24U & 7U)),
                         static_cast<std::uint8_t>(hash >> 16U),
                         static_cast<std::uint8_t>(hash >> 8U), static_cast<std::uint8_t>(hash)};
  return net::IpAddress::from_v4(bytes.data());
}

}  // namespace agentuser::gateway
