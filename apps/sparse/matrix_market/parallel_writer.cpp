// Writes a distributed array in rounds. In each, every rank fetches the next run of the values in
// the file's order, and turns it into text. The lengths of those texts tell each where its own
// goes. A compressed run is a gzip member of its own, and gzip files may be concatenated.
#include <hetra/file.hpp>
#include <hetra/joint_file.hpp>
#include <hetra/runtime.hpp>
#include <hetra/sparse/matrix_market.hpp>

#include <cerrno>
#include <numeric>
#include <sstream>

#include "matrix_market/line_sink.hpp"
#include "numbers.hpp"

namespace hetra::sparse {
namespace {

// Its text takes about 5 MB.
constexpr Index most_values_in_run = Index{1} << 18;

template <int Rank>
std::vector<Box<Rank>> boxes_of(const Extent<Rank>& extent, Index begin, Index end) {
  if constexpr (Rank == 1) {
    return {{begin, end}};
  } else {
    std::vector<Box<2>> boxes;
    for (const Index rows = extent[1]; begin < end; begin += boxes.back().size()) {
      const Index column = begin / rows;
      const Index row = begin % rows;
      const Index whole = row == 0 ? (end - begin) / rows : 0;
      boxes.push_back(
          {{column, row}, {column + std::max<Index>(whole, 1), std::min(rows, row + end - begin)}});
    }
    return boxes;
  }
}

// All that does not depend on the type of the elements.
class Rounds {
 public:
  // All ranks call it. It gives this one's text of the round that begins at `first`.
  using Format = std::function<std::string(const Rounds& rounds, Index first)>;

  Rounds(Runtime& runtime, const std::filesystem::path& path, Index values, Format format)
      : runtime_(runtime), path_(path), values_(values), format_(std::move(format)) {}

  void write() {
    std::optional<JointFile> file;
    if (runtime_.ranks() > 1 && !file.emplace(runtime_, path_).is_shared()) file.reset();
    writers_ = file ? runtime_.ranks() : 1;
    length_ = std::clamp<Index>((values_ + writers_ - 1) / writers_, 1, most_values_in_run);
    seats_ = runtime_.buffer<char>(writers_);
    runtime_.distribute(seats_, blocks(seats_.extent(), writers_));

    const auto write_all = [this](std::ostream& stream) { write_rounds(stream); };
    std::exception_ptr failure;
    try {
      if (file) {
        file->write_part(write_all);
      } else if (runtime_.rank() == 0) {
        replace_file(path_, write_all);
      }
    } catch (const FileError&) {
      failure = std::current_exception();
    }
    // The other ranks cannot know of a failure yet, so this one has to take part in the rest.
    while (has_more()) next_text();
    runtime_.together([&] {
      if (failure) std::rethrow_exception(failure);
    });
    if (file) file->commit();
  }

  // An element for each rank that writes, which it owns.
  const Buffer<char>& seats() const { return seats_; }
  // The values of those writers, in the round that begins at `first`.
  Box<1> run_of(Box<1> writers, Index first) const {
    return {std::min(values_, first + writers.lo[0] * length_),
            std::min(values_, first + writers.hi[0] * length_)};
  }

 private:
  // Even an empty array has a round, for its header.
  bool has_more() const { return next_ == 0 || next_ < values_; }

  // This rank's, and its offset in the file.
  std::pair<std::string, std::size_t> next_text() {
    std::string text = format_(*this, std::exchange(next_, next_ + writers_ * length_));
    const std::vector<std::size_t> sizes = runtime_.all_gather(text.size());
    const std::size_t offset = std::reduce(sizes.begin(), sizes.begin() + runtime_.rank(), bytes_);
    bytes_ = std::reduce(sizes.begin(), sizes.end(), bytes_);
    return {std::move(text), offset};
  }

  void write_rounds(std::ostream& stream) {
    while (has_more()) {
      const auto [text, offset] = next_text();
      if (writers_ > 1) stream.seekp(static_cast<std::streamoff>(offset));
      if (!(stream << text)) throw std::system_error(errno, std::generic_category());
    }
  }

  Runtime& runtime_;
  const std::filesystem::path& path_;
  const Index values_;
  const Format format_;
  int writers_ = 1;
  Index length_ = 1;       // of a run
  Index next_ = 0;         // the first value of the next round
  std::size_t bytes_ = 0;  // of the rounds so far
  Buffer<char> seats_;
};

}  // namespace

template <class T, int Rank>
void detail::write_columns(Runtime& runtime, const std::filesystem::path& path,
                           const Buffer<const T, Rank>& columns) {
  const auto format = [&](const Rounds& rounds, Index first) {
    std::ostringstream text;
    const auto boxes_for = [&](Box<1> writers) {
      const Box<1> run = rounds.run_of(writers, first);
      return boxes_of(columns.extent(), run.lo[0], run.hi[0]);
    };
    const auto submit = [&](Box<1> writer) {
      std::vector<Buffer<const T, Rank>> parts;
      for (const Box<Rank>& box : boxes_for(writer)) parts.push_back(columns.slice(box));
      const auto print = [&, is_first = first == 0 && writer.lo[0] == 0](
                             const std::vector<View<const T, Rank>>& views) {
        LineSink sink(text, path);
        if (is_first) {
          sink.add_banner<T>("array");
          fmt::format_to(sink.text(), "{} {}\n", columns.extent(Rank - 1),
                         Rank == 1 ? 1 : columns.extent(0));
        }
        for (const View<const T, Rank>& view : views) {
          for (const T value : view) sink.end_line_with(value);
        }
        sink.finish();
      };
      runtime.submit("format", print, in(parts));
    };
    runtime.submit_group("format", overwrite(rounds.seats()), submit, in(columns, boxes_for));
    runtime.drop_copies(columns);
    runtime.wait();
    return std::move(text).str();
  };
  Rounds(runtime, path, columns.size(), format).write();
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define INSTANTIATE(T)                                                        \
  template void detail::write_columns(Runtime&, const std::filesystem::path&, \
                                      const Buffer<const T, 1>&);             \
  template void detail::write_columns(Runtime&, const std::filesystem::path&, \
                                      const Buffer<const T, 2>&);
// NOLINTEND(bugprone-macro-parentheses)
HETRA_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace hetra::sparse
