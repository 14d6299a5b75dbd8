// An owner from a real LDAP server, through sssd; and the real node_exporter.
#include "admin/administration.h"

namespace agentuser::lab {
namespace {

constexpr auto kSetUpDirectory = R"(
mkdir -p /var/lib/lab-ldap
cat >/etc/ldap/lab.conf <<END
include /etc/ldap/schema/core.schema
include /etc/ldap/schema/cosine.schema
include /etc/ldap/schema/nis.schema
moduleload back_mdb
database mdb
suffix dc=example
rootdn cn=admin,dc=example
rootpw admin
directory /var/lib/lab-ldap
END
slapadd -f /etc/ldap/lab.conf <<END
dn: dc=example
objectClass: domain
dc: example

dn: uid=lin,dc=example
objectClass: account
objectClass: posixAccount
objectClass: shadowAccount
uid: lin
cn: lin
uidNumber: 500001
gidNumber: 500001
homeDirectory: /home/lin
loginShell: /bin/bash
END
systemd-run --unit=lab-ldap /usr/sbin/slapd -d0 -f /etc/ldap/lab.conf -h ldap://127.0.0.1:3890
until ldapsearch -x -H ldap://127.0.0.1:3890 -b dc=example >/dev/null; do sleep 0.2; done
install -m 600 /dev/stdin /etc/sssd/sssd.conf <<END
[sssd]
services = nss, pam
domains = example
[pam]
pam_id_timeout = 1
[domain/example]
id_provider = ldap
ldap_uri = ldap://127.0.0.1:3890
ldap_search_base = dc=example
ldap_id_use_start_tls = false
access_provider = ldap
ldap_access_filter = (!(description=locked))
END
systemctl restart sssd
until getent passwd lin; do sleep 0.2; done
install -d -m 700 -o 500001 -g 500001 /home/lin
gpasswd --add lin agentuser)";

std::string describe_lin(const std::string& description) {
  return "printf 'dn: uid=lin,dc=example\\nreplace: description\\ndescription: " + description +
         "\\n' | ldapmodify -x -H ldap://127.0.0.1:3890 -D cn=admin,dc=example -w admin";
}

TEST(Sssd, TheAgentOfALockedOwnerIsRefusedAndStopped) {
  const Change directory(kSetUpDirectory, "agentuser destroy lins; systemctl stop sssd lab-ldap");
  const User lin("lin");
  const Agent agent(lin, "lins", lin.mkdir("site"));
  ASSERT_THAT(lin.agentuser({"create", "lins", "site"}), Succeeds());
  const Process login = keep_busy(agent);
  {
    const Change lock(describe_lin("locked"), describe_lin("open"));
    EXPECT_TRUE(eventually([&] { return agent.ssh({"true"}); }, FailsWith("PAM has refused")));
    EXPECT_THAT(root().run({"getent", "passwd", "lin"}), Succeeds());
    EXPECT_TRUE(eventually([&] { return !has_processes(agent); }, 120s));
  }
  EXPECT_TRUE(eventually([&] { return agent.ssh({"whoami"}); }, Prints("agent-lins")));

  // sssd answers from its cache while the server is away.
  root().sh("systemctl kill lab-ldap; sleep 3").check();
  EXPECT_THAT(agent.ssh({"whoami"}), Prints("agent-lins"));
  root().sh("systemd-run --unit=lab-ldap sleep infinity").check();
}

TEST(NodeExporter, ServesWhatTheExampleTimerWrites) {
  const Change timer(
      R"(cp /usr/share/agentuser/examples/agentuser-metrics.{service,timer} /etc/systemd/system/
                        systemctl enable --now agentuser-metrics.timer; systemctl start prometheus-node-exporter)",
      "systemctl disable --now agentuser-metrics.timer");
  EXPECT_TRUE(eventually(
      [] {
        return root().run({"curl", "-sS", "http://127.0.0.1:9100/metrics"});
      },
      PrintsThat(AllOf(HasSubstr("\nagentuser_up 1"), HasSubstr("agentuser.prom")))));
}

}  // namespace
}  // namespace agentuser::lab
