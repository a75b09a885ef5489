// The two ways in which ranks read a file together. Each rank gets only its own rows.
#pragma once

#include <hetra/runtime.hpp>
#include <hetra/sparse/csr.hpp>

#include <filesystem>
#include <optional>

#include "share.hpp"

namespace hetra::sparse {

// Each rank parses an equal run of the file's bytes, and sends the entries to their rows' owners.
// All get nothing unless every rank sees the same plain file, and finds no fault in it.
std::optional<Matrix> read_in_parallel(Runtime& runtime, const std::filesystem::path& path,
                                       OneRow one_row);

// Rank 0 reads, and the owners of the rows assemble. Only a reader that starts at the top can
// unpack a file, take it from a pipe, or name a line. All ranks throw the same FileError.
Matrix read_on_first_rank(Runtime& runtime, const std::filesystem::path& path, OneRow one_row);

}  // namespace hetra::sparse
