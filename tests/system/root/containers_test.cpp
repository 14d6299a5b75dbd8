// docker and compose, with an image from a registry on the lab's internet.
#include "network/fixture.h"
#include "root/layer.h"

namespace agentuser::lab {
namespace {

constexpr auto kImage = "example.org:5000/busybox";

/// Serves kImage.
Process start_registry(const Person& publisher) {
  const Certificate tls = certificate_for({"example.org"});
  const Json settings{
      {"version", "0.1"},
      {"storage", {{"inmemory", Json::object()}}},
      {"http", {{"addr", ":5000"}, {"tls", {{"certificate", tls.certificate}, {"key", tls.key}}}}}};
  Process registry =
      serve(internet(), 5000,
            {"docker-registry", "serve", root().write("registry.yml", settings.dump())});
  // In the project, the keeper could share a new file while tar reads it, which tar takes for a
  // change.
  publisher.create("publisher", {"--root", "containers"})
      .sh(std::string("cd /tmp; mkdir bin;"
                      "for name in $(busybox --list); do ln -s busybox bin/$name; done;"
                      "rm -f bin/busybox; cp /bin/busybox bin; tar -c --owner=0 --group=0 bin | "
                      "docker import - ") +
              kImage + "; docker push " + kImage,
          kPatient)
      .check();
  return registry;
}

class Containers : public testing::Test {
 protected:
  Person ada{"ada"};
  Process registry = start_registry(ada);
  Agent agent = ada.create("site", {"--root", "containers", "--network", "allowlist", "--allow",
                                    "example.org", "--allow", "example.org:5000"});
};

TEST_F(Containers, AComposeProjectPassesItsTestAndTheOwnerOpensItsPort) {
  const Person bob("bob");
  ada.write("src/site/Dockerfile", std::string("FROM ") + kImage + R"(
COPY index.html /www/
RUN wget -qO- http://example.org >>/www/index.html
USER 33
)");
  ada.write("src/site/index.html", "built: ");
  ada.write("src/site/compose.yaml", std::string(R"(
services:
  web:
    build: .
    init: true
    command: sh -c "sleep 2; exec httpd -f -p 8000 -h /www"
    ports: ["8123:8000"]
    healthcheck: {test: "wget -qO- localhost:8000", interval: 1s, retries: 100}
  test:
    depends_on: {web: {condition: service_healthy}}
    command: wget -O /project/result web:8000
    volumes: [".:/project"]
    image: )") + kImage + "\n");
  constexpr auto kPage = "built: hello from example.org";
  ASSERT_THAT(agent.sh("docker compose run --rm -T test", kPatient), Succeeds());
  EXPECT_THAT(ada.read("src/site/result"), HasSubstr(kPage));
  const Arguments open{"curl", "-sS", "localhost:8123"};
  EXPECT_TRUE(eventually([&] { return ada.run(open); }, Prints(kPage)));
  EXPECT_THAT(bob.run(open), IsReset());

  EXPECT_THAT(agent.sh("docker-compose down", kPatient), Succeeds());
  // Nothing of the engine's stays, so the agent's files are handed back.
  EXPECT_TRUE(eventually([&] { return ada.sh("stat -c %U src/site/result"); }, Prints("ada")));
}

TEST_F(Containers, ReachAllowedHostsAndNotTheLan) {
  agent.sh("docker network create own", kPatient).check();
  for (const std::string network : {"", "--network own", "--network host --privileged"}) {
    SCOPED_TRACE(network);
    const std::string get = "docker run --rm " + network + " " + kImage + " wget -O- ";
    const Result allowed = agent.sh(get + "example.org", kPatient);
    EXPECT_THAT(allowed, Prints("hello"));
    EXPECT_THAT(allowed.err, Not(HasSubstr("warning")));
    EXPECT_THAT(agent.sh(get + "example.net", kPatient), FailsWith("bad address"));
    // The gateway's reset reaches wget while it connects, sends or waits for the response.
    EXPECT_THAT(agent.sh(get + "192.168.50.20", kPatient),
                AnyOf(FailsWith("Connection refused"), FailsWith("Connection reset by peer"),
                      FailsWith("error getting response")));
  }
  EXPECT_THAT(ada.sh("curl -sS 192.168.50.20"), Prints("hello"));
  EXPECT_THAT(ada.agentuser({"log", "site"}), Prints("192.168.50.20"));
}

TEST_F(Containers, WriteTheProjectAsTheAgentAndOutlastAStop) {
  const std::string run = "docker run --rm -v $PWD:/project -w /project ";
  EXPECT_THAT(agent.sh(run + "-v $PWD/new:/new --user $(id -u):$(id -g) " + kImage + " touch mine",
                       kPatient),
              Succeeds());
  ada.agentuser({"stop", "site"}).check();
  EXPECT_THAT(ada.sh("stat -c %U src/site/mine"), Prints("ada"));
  EXPECT_THAT(agent.sh(run + "--pull never " + kImage + " ls", kPatient), Prints("mine"));
}

TEST(Engine, IsNamedWhereItIsMissing) {
  const Person ada("ada");
  EXPECT_THAT(ada.sh("agentuser doctor || true"), Prints("have an engine"));
  const Change engine("mv /usr/bin/podman /usr/bin/podman.away", "mv /usr/bin/podman{.away,}");
  EXPECT_THAT(ada.sh("agentuser doctor || true"), Prints("sudo apt install podman"));
  EXPECT_THAT(ada.create("site", {"--root", "containers"}).sh("docker ps"),
              FailsWith("sudo apt-get install podman"));
}

}  // namespace
}  // namespace agentuser::lab
