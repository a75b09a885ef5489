#include <new>

#include "matrix_market/dealer.hpp"
#include "matrix_market/entry_reader.hpp"
#include "matrix_market/readers_on_ranks.hpp"
#include "over_ranks.hpp"

namespace hetra::sparse {
namespace {

// That rank 0 reads before it sends them on.
constexpr std::int64_t entries_in_a_round = 1 << 16;

// Runtime::together would name the rank that failed, but a fault of the file is no rank's.
void fail_alike(Runtime& runtime, const std::filesystem::path& path,
                const std::function<void()>& work) {
  std::string complaint;
  try {
    work();
  } catch (const FileError& error) {
    complaint = error.what();
  } catch (const std::bad_alloc&) {
    complaint = path.string() + ": the matrix does not fit in memory";
  }
  complaint = apps::first_complaint(runtime, complaint);
  if (!complaint.empty()) throw FileError(complaint);
}

// Only rank 0 has a scanner.
template <class T>
Csr<T> deal_entries(Runtime& runtime, const std::filesystem::path& path,
                    std::optional<Scanner>& scanner, const Header& header) {
  fail_alike(runtime, path, [&] {
    if (scanner) check_sizes<T>(*scanner, header, runtime.ranks());
  });
  Dealer<T> dealer(runtime, header);
  std::optional<EntryReader<T, Dealer<T>>> reader;
  if (scanner) reader.emplace(*scanner, header, dealer);

  // A row's owner finds a clash, but only the reader knows the line.
  const auto step = [&](const std::function<void()>& work) {
    std::vector<std::int32_t> clash;
    fail_alike(runtime, path, [&] {
      try {
        work();
      } catch (const MirrorClash& found) {
        clash = {found.row, found.column};
      }
    });
    if (header.symmetry == Symmetry::general) return;
    clash = apps::first_complaint(runtime, clash);
    if (clash.empty()) return;
    fail_alike(runtime, path, [&] {
      if (reader) reader->fail_on({clash[0], clash[1]});
    });
  };

  // The others assemble one round's entries while rank 0 reads the next.
  typename Dealer<T>::EntriesByRank arrived;
  for (std::int64_t done = 0; done <= header.stored; done += entries_in_a_round) {
    step([&] {
      dealer.take(arrived);
      if (reader) reader->read_records(done, std::min(header.stored, done + entries_in_a_round));
    });
    arrived = dealer.exchange();
  }
  Csr<T> matrix;
  step([&] {
    dealer.take(arrived);
    matrix = std::move(dealer).finish();
  });
  return matrix;
}

}  // namespace

Matrix read_on_first_rank(Runtime& runtime, const std::filesystem::path& path, OneRow one_row) {
  std::optional<Scanner> scanner;
  Header header;
  fail_alike(runtime, path, [&] {
    if (runtime.rank() == 0) header = read_header(scanner.emplace(path), one_row);
  });
  header = apps::on_first_rank(runtime, header);
  if (header.field == Field::complex)
    return deal_entries<std::complex<double>>(runtime, path, scanner, header);
  return deal_entries<double>(runtime, path, scanner, header);
}

}  // namespace hetra::sparse
