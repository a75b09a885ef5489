// One file of which each rank writes its own part.
#pragma once

#include <atomic>
#include <filesystem>
#include <functional>
#include <iosfwd>

namespace hetra {

class Runtime;

// The parts go into a hidden draft beside the file. It replaces the file only in commit(), so a job
// that fails or dies before that leaves the old one whole. Errors are FileErrors.
//
//   JointFile file(rt, "result.bin");
//   const auto write = [&](std::ostream& to) { to.seekp(offset).write(data, size); };
//   rt.together([&] { file.write_part(write); });
//   file.commit();
class JointFile {
 public:
  // All ranks call this together, and if one fails, all throw.
  JointFile(Runtime& runtime, std::filesystem::path path);
  JointFile(const JointFile&) = delete;
  JointFile& operator=(const JointFile&) = delete;
  ~JointFile();

  // The same on all ranks. False for a pipe or a device, and if some rank does not see rank 0's
  // folder. The other two calls then throw.
  bool is_shared() const { return is_shared_; }

  // A rank's own call, from any thread and as often as it likes. `write` seeks to where its bytes
  // belong. They are on the disk when this returns.
  void write_part(const std::function<void(std::ostream&)>& write);
  // All ranks call this together, once their parts are written. If a part has failed on any, all
  // throw.
  void commit();

 private:
  void require_shared() const;

  Runtime& runtime_;
  std::filesystem::path path_;
  std::filesystem::path draft_;
  bool has_made_draft_ = false;
  bool is_shared_ = false;
  std::atomic<int> unfinished_parts_{0};  // also those that have failed
};

}  // namespace hetra
