#include <hetra/sparse/matrix_market.hpp>

#include <new>
#include <utility>

#include "matrix_market/entry_reader.hpp"

namespace hetra::sparse {
namespace {

template <class T>
Csr<T> read_entries(Scanner& scanner, const Header& header, KeptRows kept) {
  Assembler<T> assembler(header.made_rows(), header.made_cols(), header.expanded(), kept);
  EntryReader<T, Assembler<T>> reader(scanner, header, assembler);
  try {
    reader.read_records(0, header.stored);
    return std::move(assembler).finish();
  } catch (const MirrorClash& clash) {
    reader.fail_on(clash);
  }
}

template <class T>
Csr<T> read_body(Scanner& scanner, const Header& header, KeptRows kept) {
  check_sizes<T>(scanner, header, std::max(kept.share.ranks, 1));
  try {
    return read_entries<T>(scanner, header, kept);
  } catch (const std::bad_alloc&) {
    scanner.fail("the matrix does not fit in memory");
  }
}

}  // namespace

Matrix read_rows(const std::filesystem::path& path, KeptRows kept, OneRow one_row) {
  Scanner scanner(path);
  const Header header = read_header(scanner, one_row);
  if (header.field == Field::complex) return read_body<std::complex<double>>(scanner, header, kept);
  return read_body<double>(scanner, header, kept);
}

Matrix read_matrix_market(const std::filesystem::path& path, Share share) {
  return with_all_rows(read_rows(path, {share}, OneRow::stays));
}

}  // namespace hetra::sparse
