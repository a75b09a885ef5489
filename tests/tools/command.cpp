#include "tools/command.hpp"

#include <fmt/core.h>
#include <sys/wait.h>

#include <cstdlib>
#include <fstream>
#include <sstream>

namespace hetra::test {
namespace {

std::string contents(const std::filesystem::path& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

}  // namespace

Ran Folder::hetra(const std::string& arguments, const std::string& before) const {
  const std::string out = streams_.path() / "out";
  const std::string err = streams_.path() / "err";
  const std::string line =
      fmt::format("cd '{}' && ({} '{}' {}) >'{}' 2>'{}'", files_.path().string(), before,
                  HETRA_TEST_COMMAND, arguments, out, err);
  const int status = std::system(line.c_str());
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, contents(out), contents(err)};
}

void Folder::write(const std::string& name, const std::string& text) const {
  std::ofstream(files_.path() / name, std::ios::binary) << text;
}

std::string Folder::read(const std::string& name) const { return contents(files_.path() / name); }

std::set<std::string> Folder::names() const {
  std::set<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(files_.path())) {
    names.insert(entry.path().filename());
  }
  return names;
}

}  // namespace hetra::test
