// Runs the `hetra` command as a user does: from a shell, in a folder of its own.
#pragma once

#include <set>
#include <string>

#include "support/temporary_directory.hpp"

namespace hetra::test {

struct Ran {
  int status = 0;
  std::string out;
  std::string err;
};

class Folder {
 public:
  // `before` is shell text that precedes the command, such as a variable or a ulimit.
  Ran hetra(const std::string& arguments, const std::string& before = "") const;

  void write(const std::string& name, const std::string& text) const;
  std::string read(const std::string& name) const;
  std::set<std::string> names() const;
  const std::filesystem::path& path() const { return files_.path(); }

 private:
  TemporaryDirectory files_;
  TemporaryDirectory streams_;
};

}  // namespace hetra::test
