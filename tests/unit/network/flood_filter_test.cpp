#include "gateway/flood_filter.h"

#include <gmock/gmock.h>

#include "samples.h"

namespace agentuser {
namespace {

using namespace gateway;

std::size_t number_in(const journal::Event& event, const std::string& name, std::size_t otherwise) {
  for (const auto& field : event.fields) {
    if (field.first == name) return std::stoul(field.second);
  }
  return otherwise;
}

PendingEvent visit(std::size_t host, bool allowed) {
  return connection_event({.name = "h" + std::to_string(host), .port = 443}, {allowed, "a reason"},
                          {3, 5});
}

TEST(FloodFilter, WritesLittleAndLosesNoCount) {
  Dice dice;
  for (const std::size_t hosts : {1U, 20U, 5000U}) {
    FloodFilter filter;
    std::vector<journal::Event> written;
    for (int n = 0; n < 5000; ++n) {
      if (auto event = filter.add(visit(dice.below(hosts), true))) written.push_back(*event);
    }
    for (const journal::Event& event : filter.end_period()) written.push_back(event);

    std::size_t count = 0;
    std::size_t received = 0;
    for (const journal::Event& event : written) {
      count += number_in(event, "count", 1);
      received += number_in(event, "bytes_received", 0);
    }
    EXPECT_LE(written.size(), FloodFilter::kMaxEntries + FloodFilter::kMaxSummaries + 1);
    EXPECT_EQ(count, 5000U);
    EXPECT_EQ(received, 25000U);
  }
}

TEST(FloodFilter, AllowedConnectionsDoNotDelayADenial) {
  FloodFilter filter;
  for (std::size_t host = 0; host < 1000; ++host) filter.add(visit(host, true));
  EXPECT_FALSE(filter.add(visit(1000, true)));
  EXPECT_TRUE(filter.add(visit(1000, false)));
}

TEST(FloodFilter, AFloodThatGoesOnWritesAFewHundredEntriesAnHour) {
  constexpr std::size_t kPeriodsInHour = 720;
  std::vector<PendingEvent> flood;
  for (std::size_t host = 0; host < 110; ++host) flood.push_back(visit(host, false));
  FloodFilter filter;
  std::size_t entries = 0;
  std::size_t count = 0;
  const auto write = [&](const journal::Event& event) {
    ++entries;
    count += number_in(event, "count", 1);
  };
  for (std::size_t period = 0; period < kPeriodsInHour; ++period) {
    for (const PendingEvent& pending : flood) {
      if (const auto event = filter.add(pending)) write(*event);
    }
    std::ranges::for_each(filter.end_period(), write);
  }
  EXPECT_LT(entries, FloodFilter::kAllowance + 700);
  EXPECT_EQ(count, kPeriodsInHour * flood.size());
  EXPECT_TRUE(filter.add(visit(0, true)));
  filter.end_period(kPeriodsInHour);
  EXPECT_TRUE(filter.add(visit(0, false)));
}

}  // namespace
}  // namespace agentuser
