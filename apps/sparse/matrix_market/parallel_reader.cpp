#include "matrix_market/readers_on_ranks.hpp"

#include <numeric>

#include "matrix_market/dealer.hpp"
#include "matrix_market/entry_reader.hpp"
#include "over_ranks.hpp"

namespace hetra::sparse {
namespace {

// Of text that a rank parses before the ranks exchange what they have found.
constexpr std::int64_t bytes_in_a_round = std::int64_t{2} << 20;

// After a failure, a rank only keeps in step with the others.
class Attempts {
 public:
  void run(const auto& work) {
    try {
      if (!has_failed_) work();
    } catch (const std::exception&) {
      has_failed_ = true;
    }
  }
  bool have_all_succeeded(Runtime& runtime) const {
    return !runtime.all_reduce(has_failed_, std::logical_or());
  }

 private:
  bool has_failed_ = false;
};

// A line belongs to the rank whose run has its first byte.
template <class T>
std::optional<Matrix> read_run(Runtime& runtime, Scanner& scanner, const Header& header,
                               Box<1> body) {
  const Index length = body.size() / runtime.ranks() + 1;
  const Index first = body.lo[0] + runtime.rank() * length;
  Attempts attempts;
  bool has_record = false;
  const auto rewind = [&] {
    scanner.seek(first);
    has_record = scanner.next_record();
  };
  const auto records_before = [&](Index end, const auto& visit) {
    Index count = 0;
    for (; has_record && scanner.offset_of_line() < end;
         has_record = scanner.next_record(), ++count)
      visit();
    return count;
  };

  Dealer<T> dealer(runtime, header);
  EntryReader<T, Dealer<T>> reader(scanner, header, dealer);
  Index count = 0;
  if (header.format == Format::array) {
    attempts.run([&] {
      rewind();
      count = records_before(first + length, [] {});
    });
    const std::vector<Index> counts = runtime.all_gather(std::exchange(count, 0));
    if (std::reduce(counts.begin(), counts.end()) != header.stored) return std::nullopt;
    reader.skip(std::reduce(counts.begin(), counts.begin() + runtime.rank()));
  }
  attempts.run(rewind);
  for (Index done = 0; done < length; done += bytes_in_a_round) {
    const Index end = first + std::min(length, done + bytes_in_a_round);
    attempts.run([&] { count += records_before(end, [&] { reader.read(); }); });
    const auto arrived = dealer.exchange();
    attempts.run([&] { dealer.take(arrived); });
  }
  std::optional<Matrix> matrix;
  attempts.run([&] { matrix = std::move(dealer).finish(); });
  if (apps::sum_over_ranks(runtime, count) != header.stored ||
      !attempts.have_all_succeeded(runtime))
    return std::nullopt;
  return matrix;
}

}  // namespace

std::optional<Matrix> read_in_parallel(Runtime& runtime, const std::filesystem::path& path,
                                       OneRow one_row) {
  std::optional<Scanner> scanner;
  Header header;
  Box<1> body;
  std::string summary;  // empty unless this rank is ready
  Attempts().run([&] {
    // It throws for a pipe, which must be opened only once.
    body.hi[0] = static_cast<Index>(std::filesystem::file_size(path));
    header = read_header(scanner.emplace(path), one_row);
    if (scanner->source().is_compressed()) return;
    body.lo[0] = scanner->offset_of_line() + 1;
    header.field == Field::complex
        ? check_sizes<std::complex<double>>(*scanner, header, runtime.ranks())
        : check_sizes<double>(*scanner, header, runtime.ranks());
    summary =
        fmt::format("{} {} {} {} {} {} {}", body.lo[0], body.hi[0], header.rows, header.cols,
                    header.stored, static_cast<int>(header.format), static_cast<int>(header.field));
  });
  if (apps::if_all_agree(runtime, summary).empty() || !scanner) return std::nullopt;
  return header.field == Field::complex
             ? read_run<std::complex<double>>(runtime, *scanner, header, body)
             : read_run<double>(runtime, *scanner, header, body);
}

}  // namespace hetra::sparse
