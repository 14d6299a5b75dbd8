#include "support/browser.h"

namespace agentuser::lab {
namespace {

std::string element_path(const Json& element) {
  return "/element/" + element.front().get<std::string>();
}

}  // namespace

Browser::Browser(const User& user) : driver_(user.start({"chromedriver", "--port=9515"})) {
  driver_.wait_for_output("started successfully");
  const Json capabilities = Json::parse(R"({"capabilities": {"alwaysMatch": {
    "timeouts": {"implicit": 30000},
    "goog:chromeOptions": {"args": ["--headless", "--disable-gpu",
                                    "--window-size=1400,1000"]}}}})");
  session_ = "/" + request("POST", "", capabilities).at("sessionId").get<std::string>();
}

Browser::~Browser() { EXPECT_NO_THROW(request("DELETE", "")); }

Json Browser::request(const std::string& method, const std::string& path, const Json& body) const {
  Arguments curl{"curl", "-sS", "-X", method, "http://127.0.0.1:9515/session" + session_ + path};
  if (method == "POST") curl = concat(curl, {"--json", body.is_null() ? "{}" : body.dump()});
  Json value = Json::parse(root().run(curl).text()).at("value");
  if (value.contains("error")) {
    throw std::runtime_error(path + " " + body.dump() + ": " + value.value("message", ""));
  }
  return value;
}

Json Browser::find(const std::string& selector) const {
  return request("POST", "/element", {{"using", "css selector"}, {"value", selector}});
}

void Browser::open(const std::string& url) const { request("POST", "/url", {{"url", url}}); }

void Browser::enter_frame(const std::string& selector) const {
  request("POST", "/frame", {{"id", find(selector)}});
}

void Browser::leave_frame() const { request("POST", "/frame/parent"); }

void Browser::resize(int width, int height) const {
  const Json screen{
      {"width", width}, {"height", height}, {"deviceScaleFactor", 1}, {"mobile", false}};
  request("POST", "/goog/cdp/execute",
          {{"cmd", "Emulation.setDeviceMetricsOverride"}, {"params", screen}});
}

void Browser::click(const std::string& selector) const {
  // A button ignores presses for a moment after its last one.
  request("POST", element_path(find(selector + ":not([aria-disabled=true])")) + "/click");
}

void Browser::use_mouse(const Json& actions) const {
  const Json mouse{{"type", "pointer"}, {"id", "mouse"}, {"actions", actions}};
  request("POST", "/actions", {{"actions", Json::array({mouse})}});
}

void Browser::point_at(const std::string& selector) const {
  const Json move{{"type", "pointerMove"}, {"origin", find(selector)}, {"x", 0}, {"y", 0}};
  use_mouse(Json::array({move}));
}

void Browser::click_in_place(int times) const {
  Json actions = Json::array();
  for (int click = 0; click < times; ++click) {
    if (click > 0) actions.push_back({{"type", "pause"}, {"duration", 250}});
    actions.push_back({{"type", "pointerDown"}, {"button", 0}});
    actions.push_back({{"type", "pointerUp"}, {"button", 0}});
  }
  use_mouse(actions);
}

void Browser::type(const std::string& selector, const std::string& text) const {
  request("POST", element_path(find(selector)) + "/value", {{"text", text}});
}

void Browser::press(const std::string& key) const {
  const Json strokes{{{"type", "keyDown"}, {"value", key}}, {{"type", "keyUp"}, {"value", key}}};
  const Json keyboard{{"type", "key"}, {"id", "keyboard"}, {"actions", strokes}};
  request("POST", "/actions", {{"actions", Json::array({keyboard})}});
}

Json Browser::evaluate(const std::string& script, const Json& arguments) const {
  return request("POST", "/execute/sync", {{"script", script}, {"args", arguments}});
}

std::string Browser::text(const std::string& selector) const {
  // The innerText of a hidden element is all of its text.
  return evaluate(R"(const node = document.querySelector(arguments[0]);
    return node?.checkVisibility() ? node.innerText : '')",
                  Json::array({selector}));
}

testing::AssertionResult Browser::shows(const std::string& selector,
                                        const std::string& text) const {
  return eventually([&] { return this->text(selector); }, testing::HasSubstr(text));
}

void Browser::save_screenshot(const fs::path& path) const {
  root()
      .sh("mkdir -p " + quote({path.parent_path()}) + "; base64 --decode >" + quote({path}),
          {.input = request("GET", "/screenshot").get<std::string>()})
      .check();
}

}  // namespace agentuser::lab
