#pragma once

#include <filesystem>
#include <functional>
#include <iosfwd>

namespace hetra {

// Replaces `path` with what `write` produces, atomically: if `write` throws or the process dies,
// the old file stays whole. A symbolic link is followed, and a pipe or device is written in place.
// A descriptor's name, such as /dev/stdout, is appended to.
// Throws FileError.
void replace_file(const std::filesystem::path& path,
                  const std::function<void(std::ostream&)>& write);

// Calls `work`, and turns a std::system_error from it into a FileError that names `output`.
void writing_to(const std::filesystem::path& output, const std::function<void()>& work);

}  // namespace hetra
