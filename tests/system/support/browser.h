// Headless Chromium, driven through WebDriver.
#pragma once

#include "support/lab.h"

namespace agentuser::lab {

/// Elements are named by CSS selectors, and are waited for.
class Browser {
 public:
  explicit Browser(const User& user);
  Browser(const Browser&) = delete;
  Browser& operator=(const Browser&) = delete;
  ~Browser();

  void open(const std::string& url) const;
  void enter_frame(const std::string& selector) const;
  void leave_frame() const;

  /// Gives the page a screen of that size, which may be smaller than a window can be.
  void resize(int width, int height) const;

  void click(const std::string& selector) const;
  void point_at(const std::string& selector) const;
  /// Clicks on whatever is under the pointer by then, with the pause of a slow double click.
  void click_in_place(int times = 1) const;
  void type(const std::string& selector, const std::string& text) const;
  /// Presses a key, wherever the focus is.
  void press(const std::string& key) const;
  /// Runs the body of a function.
  Json evaluate(const std::string& script, const Json& arguments = Json::array()) const;
  /// What a person can read there. Empty if the element is missing or hidden.
  [[nodiscard]] std::string text(const std::string& selector) const;
  [[nodiscard]] testing::AssertionResult shows(const std::string& selector,
                                               const std::string& text) const;
  /// Writes a PNG file.
  void save_screenshot(const fs::path& path) const;

  static constexpr auto kTab = "\ue004";
  static constexpr auto kEnter = "\ue007";
  static constexpr auto kEscape = "\ue00c";
  /// Control, A, and the key that lets go of Control.
  static constexpr auto kSelectAll = "\ue009a\ue000";

 private:
  /// Throws if WebDriver reports an error.
  Json request(const std::string& method, const std::string& path, const Json& body = {}) const;
  void use_mouse(const Json& actions) const;
  [[nodiscard]] Json find(const std::string& selector) const;

  Process driver_;
  std::string session_;
};

}  // namespace agentuser::lab
