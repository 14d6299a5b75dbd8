// A provider on the lab's internet that answers "HOST got KEY".
#pragma once

#include "support/lab.h"

namespace agentuser::lab {

class KeyEcho {
 public:
  explicit KeyEcho(const std::string& host) : name_(host, {"198.51.100.50"}), site_(site(host)) {}

 private:
  static std::string site(const std::string& host) {
    const Certificate issued = certificate_for({host});
    return "server { listen 443 ssl; server_name " + host + "; ssl_certificate " +
           issued.certificate.string() + "; ssl_certificate_key " + issued.key.string() +
           "; return 200 '$host got $http_x_api_key'; }";
  }

  DnsName name_;
  WebSite site_;
};

}  // namespace agentuser::lab
