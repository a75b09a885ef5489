// Writes a distributed result through rank 0, which holds only one piece of it at a time. So the
// file may also be compressed, or a pipe.
#pragma once

#include <hetra/runtime.hpp>
#include <hetra/sparse/matrix_market.hpp>

namespace hetra::cli {

// All ranks call `gather` for each piece in turn. On rank 0 it gives the next values, column by
// column.
template <class T>
void write_in_pieces(Runtime& runtime, const std::string& file, Index rows, Index cols,
                     std::size_t pieces,
                     const std::function<std::span<const T>(std::size_t piece)>& gather) {
  std::size_t next = 0;
  std::exception_ptr failure;
  try {
    if (runtime.rank() == 0) {
      sparse::write_matrix_market<T>(
          file, rows, cols, [&] { return next < pieces ? gather(next++) : std::span<const T>(); });
    }
  } catch (const FileError&) {
    failure = std::current_exception();
  }
  // The other ranks cannot know of a failure yet, so rank 0 has to take the rest as well.
  while (next < pieces) gather(next++);
  runtime.together([&] {
    if (failure) std::rethrow_exception(failure);
  });
}

}  // namespace hetra::cli
