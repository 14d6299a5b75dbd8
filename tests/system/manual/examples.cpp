#include "manual/examples.h"

#include <algorithm>
#include <fstream>
#include <regex>
#include <sstream>

#include "support/lab.h"

namespace agentuser::lab {
namespace {

std::string replace_all(const std::string& text, const std::string& pattern,
                        const std::string& replacement) {
  return std::regex_replace(text, std::regex(pattern), replacement);
}

std::string fill_in(std::string text) {
  static const Environment kPlaceholders{
      {"NAME", "myproj"},    {"DIR", "/home/ada/src/myproj"}, {"PROJECT", "/home/ada/src/myproj"},
      {"PATH", "README.md"}, {"CMD", "touch new-file"},       {"VARIABLE", "ANTHROPIC_API_KEY"},
      {"OWNER", "ada"}};
  for (const auto& [placeholder, value] : kPlaceholders)
    text = replace_all(text, "([ -])" + placeholder + "\\b", "$1" + value);
  return replace_all(text, "/NAME\\b", "/myproj");
}

void add_commands_in_prose(const std::string& prose, std::vector<Example>& examples) {
  const std::regex command("(sudo )?agentuser \\S+ .+");
  std::istringstream parts(prose);
  for (std::string outside, span; std::getline(std::getline(parts, outside, '`'), span, '`');) {
    if (std::regex_match(span, command))
      examples.push_back({Example::Kind::kInProse, fill_in(span)});
  }
}

}  // namespace

std::vector<std::string> pages_of_manual() {
  std::vector<std::string> pages;
  for (const fs::path directory : {"", "docs", "man"}) {
    // Outside the lab there is no such directory, and so no page.
    std::error_code missing;
    for (const auto& entry : fs::directory_iterator(kSource / directory, missing)) {
      const fs::path name = entry.path().filename();
      if (name.extension() == ".md" || name.extension() == ".scd")
        pages.push_back(directory / name);
    }
  }
  std::sort(pages.begin(), pages.end());
  return pages;
}

std::vector<Example> examples_in(const fs::path& page) {
  std::vector<Example> examples;
  std::string prose;
  bool in_block = false;
  std::ifstream file(kSource / page);
  for (std::string line; std::getline(file, line);) {
    // scdoc doubles each backslash.
    if (page.extension() == ".scd") line = replace_all(line, R"(\\\\)", "\\");
    if (replace_all(line, "^\\s+", "").starts_with("```")) {
      in_block = !in_block;
      if (in_block) examples.push_back({Example::Kind::kBlock, ""});
    } else if (in_block) {
      // An indented line is output, which may have placeholders of its own.
      examples.back().text += (line.starts_with(' ') ? line : fill_in(line)) + '\n';
    } else {
      prose += line + ' ';
    }
  }
  add_commands_in_prose(prose, examples);
  return examples;
}

std::vector<Command> commands_in(const std::string& example) {
  const bool has_prompts = example.starts_with("$ ");
  std::vector<Command> commands;
  std::istringstream lines(example);
  for (std::string line; std::getline(lines, line);) {
    if (!commands.empty() && commands.back().line.ends_with('\\')) {
      commands.back().line += '\n' + line;
    } else if (has_prompts && !line.starts_with("$ ")) {
      commands.back().output += line + '\n';
    } else {
      commands.push_back({replace_all(line, "^\\$ | +# .*", ""), ""});
    }
  }
  return commands;
}

std::string shape_of(const std::string& text) {
  return replace_all(replace_all(replace_all(text, "[0-9]+", "0"), "\\s+", " "), "^ | $", "");
}

}  // namespace agentuser::lab
