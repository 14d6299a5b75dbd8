#include "planner/apt_sources.h"

#include <gmock/gmock.h>

namespace agentuser::planner {
namespace {

using testing::ElementsAre;

TEST(AptSources, OneLineSourcesLoseTheirCredentialsAndComments) {
  const AptSources sources = clean_apt_sources(
      "# deb http://old:password@old.example.org/ stable main\r\n"
      "deb [arch=amd64] https://ada:p@ss/word@apt.example.org:8443/debian stable main # hunter2\r\n"
      "deb http://example.net/Zq8vK2mXw9LpR4tYb7NcJ3hD/debian?token=1 ./\n"
      "deb file:/srv/apt ./\n"
      "deb http://*.example.com/ ./");
  EXPECT_EQ(sources.text,
            "deb [arch=amd64] https://apt.example.org:8443/debian stable main\n"
            "deb http://example.net/left-out/debian ./\n"
            "deb file:/srv/apt ./\n"
            "deb http://*.example.com/ ./\n");
  EXPECT_THAT(sources.hosts, ElementsAre("apt.example.org:8443", "example.net"));
}

TEST(AptSources, StanzasKeepTheirShape) {
  const AptSources sources = clean_apt_sources(
      "Types: deb\nURIs: mirror+https://a:b@example.org/list\n\thttp://example.net/debian\n\n"
      "Types: deb\nURIs:http://example.com/\nSigned-By:\n -----BEGIN\n .\n AAAA");
  EXPECT_EQ(sources.text,
            "Types: deb\nURIs: mirror+https://example.org/list\n http://example.net/debian\n\n"
            "Types: deb\nURIs:http://example.com/\nSigned-By:\n -----BEGIN\n .\n AAAA\n");
  EXPECT_THAT(sources.hosts, ElementsAre("example.org", "example.net", "example.com"));
}

}  // namespace
}  // namespace agentuser::planner
