// Files and matrices written out in a test.
#pragma once

#include <hetra/error.hpp>
#include <hetra/sparse/matrix_market.hpp>

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>
#include <string>
#include <utility>

#include "support/temporary_directory.hpp"

namespace hetra::test {

// Values by row and column, counted from 1 as in a file.
template <class T>
using Entries = std::map<std::pair<std::int32_t, std::int32_t>, T>;

template <class T = double>
sparse::Csr<T> make_csr(std::int32_t rows, std::int32_t cols, const Entries<T>& entries) {
  sparse::Csr<T> matrix{rows, cols};
  auto entry = entries.begin();
  for (std::int32_t row = 1; row <= rows; ++row) {
    for (; entry != entries.end() && entry->first.first == row; ++entry) {
      matrix.columns.push_back(entry->first.second - 1);
      matrix.values.push_back(entry->second);
    }
    matrix.starts.push_back(matrix.entries());
  }
  return matrix;
}

inline std::string contents(const std::filesystem::path& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

template <class T = double>
sparse::Csr<T> read_text(const std::string& text) {
  const TemporaryDirectory directory;
  std::ofstream(directory.path() / "a.mtx", std::ios::binary) << text;
  return std::get<sparse::Csr<T>>(sparse::read_matrix_market(directory.path() / "a.mtx"));
}

// The reader's message from the line number on, or "accepted".
inline std::string refusal(const std::string& text) {
  const TemporaryDirectory directory;
  const std::string path = directory.path() / "a.mtx";
  std::ofstream(path, std::ios::binary) << text;
  try {
    sparse::read_matrix_market(path);
  } catch (const FileError& error) {
    const std::string message = error.what();
    return message.starts_with(path + ":") ? message.substr(path.size() + 1) : message;
  }
  return "accepted";
}

}  // namespace hetra::test
