#include "planner/system_survey.h"

#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "support.h"

namespace agentuser::planner {
namespace {

namespace fs = std::filesystem;

class Survey : public testing::Test {
 protected:
  Survey() {
    ::umask(022);
    std::string pattern = fs::temp_directory_path() / "surveyXXXXXX";
    workstation.top = ::mkdtemp(pattern.data());
  }
  ~Survey() override { fs::remove_all(workstation.top); }

  void write(const std::string& path, const std::string& text, int mode = 0644) const {
    const fs::path file = workstation.top + path;
    fs::create_directories(file.parent_path());
    std::ofstream(file) << text;
    fs::permissions(file, fs::perms(mode));
  }
  std::vector<std::string> shown() {
    survey = survey_system(packages, workstation);
    std::vector<std::string> paths = survey.paths;
    std::erase(paths, "/var/lib/dpkg");
    return paths;
  }

  Workstation workstation{.names = {"euler"}, .people = {"grace"}, .administrator = ::getuid()};
  PackagePaths packages{{"/etc/tool", {}}, {"/var/lib/tool", {}}};
  SystemSurvey survey;
};

TEST_F(Survey, ShowsAToolsDirectoryWholeWithWhatItGenerates) {
  write("/etc/tool/a/generated", "speed = 1");
  write("/var/lib/tool/fonts.map", "euler grace");
  write("/etc/nobodys", "");
  EXPECT_THAT(shown(), ElementsAre("/etc/tool", "/var/lib/tool"));
}

TEST_F(Survey, LeavesOutWhatIsPrivateOrNamesTheWorkstationOrAPerson) {
  write("/etc/tool/plain", "graceful");
  write("/etc/tool/closed", "", 0640);
  write("/etc/tool/host", "server = Euler.example.org");
  write("/etc/tool/person", "mail = grace@example.org");
  write("/etc/tool/key", "password = \"correct-horse\"");
  EXPECT_THAT(shown(), ElementsAre("/etc/tool/plain"));
  EXPECT_THAT(survey.left_out.at(0).items,
              testing::UnorderedElementsAre("/etc/tool/host", "/etc/tool/key", "/etc/tool/person"));
}

TEST_F(Survey, ShowsOtherPackagesFilesOnlyAsShippedAndTheSystemsNever) {
  packages = {{"/etc/client", {PackageKind::kOther}},
              {"/etc/client/changed", {PackageKind::kOther}},
              {"/etc/client/shipped", {PackageKind::kOther, true}},
              {"/etc/sudoers", {PackageKind::kSystem, true}},
              {"/var/lib/client", {PackageKind::kOther}}};
  for (const char* path : {"/etc/client/changed", "/etc/client/shipped", "/etc/client/added",
                           "/etc/sudoers", "/var/lib/client/data"}) {
    write(path, "");
  }
  EXPECT_THAT(shown(), ElementsAre("/etc/client/shipped"));
}

TEST_F(Survey, HoldsUntilAFileOrThePeopleChange) {
  write("/etc/tool/plain", "ada");
  shown();
  EXPECT_EQ(stamp_of(survey.watched, workstation), survey.stamp);
  workstation.people.insert("ada");
  EXPECT_NE(stamp_of(survey.watched, workstation), survey.stamp);
  shown();
  write("/etc/tool/plain", "longer");
  EXPECT_NE(stamp_of(survey.watched, workstation), survey.stamp);
}

}  // namespace
}  // namespace agentuser::planner
