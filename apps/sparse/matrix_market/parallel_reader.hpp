#pragma once

#include <hetra/runtime.hpp>
#include <hetra/sparse/csr.hpp>

#include <filesystem>
#include <optional>

namespace hetra::sparse {

// Each rank parses an equal run of the file's bytes, and sends the entries to their rows' owners.
// All get nothing unless every rank sees the same plain file, and finds no fault in it: only a
// reader that starts at the top can unpack a file, or name a line.
std::optional<Matrix> read_in_parallel(Runtime& runtime, const std::filesystem::path& path);

}  // namespace hetra::sparse
