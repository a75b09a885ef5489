#include <hetra/sparse/matrix_market.hpp>

#include <new>
#include <utility>

#include "matrix_market/entry_reader.hpp"

namespace hetra::sparse {
namespace {

template <class T>
Csr<T> read_entries(Scanner& scanner, const Header& header, KeptRows kept) {
  Assembler<T> assembler(header.rows, header.cols, header.expanded(), kept);
  EntryReader<T, Assembler<T>> reader(scanner, header, assembler);
  try {
    for (std::int64_t entry = 0; entry < header.stored; ++entry) {
      if (!scanner.next_record()) [[unlikely]] {
        scanner.fail(
            fmt::format("the file ends after {} of the {} entries that the size line calls for",
                        entry, header.stored));
      }
      reader.read();
    }
    if (scanner.next_record()) {
      scanner.fail(fmt::format("more entries than the {} that the size line calls for: {}",
                               header.stored, quote(scanner.rest_of_line())));
    }
    return std::move(assembler).finish();
  } catch (const MirrorClash& clash) {
    scanner.source().fail(
        reader.line_of_second_triangle(),
        fmt::format("a second triangle starts here, and both ({0}, {1}) and ({1}, {0}) are "
                    "given; keep one triangle, or declare the matrix general",
                    clash.row + 1, clash.column + 1));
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

Matrix read_rows(const std::filesystem::path& path, KeptRows kept) {
  Scanner scanner(path);
  const Header header = read_header(scanner);
  if (header.field == Field::complex) return read_body<std::complex<double>>(scanner, header, kept);
  return read_body<double>(scanner, header, kept);
}

Matrix read_matrix_market(const std::filesystem::path& path, Share share) {
  return with_all_rows(read_rows(path, {share}));
}

}  // namespace hetra::sparse
