#include "check/rehearsal.hpp"

#include <hetra/detail/checked_view.hpp>
#include <hetra/error.hpp>
#include <hetra/k.hpp>

#include <algorithm>
#include <cfenv>
#include <cmath>
#include <cstring>
#include <deque>
#include <map>
#include <memory_resource>
#include <tuple>

#include "compiler/interpreter.hpp"
#include "support/checked_indices.hpp"

namespace hetra::detail {
namespace {

using ir::Type;

constexpr int samples = 12;
// For all samples together, which then take about a millisecond.
constexpr Index most_steps = 100'000;
// A body that differs from its recording mostly does so grossly. Only that counts, because the
// user's compiler may fuse and reorder arithmetic.
constexpr double gross = 1e-3;
constexpr double slight = 1e-5;

// Small positive numbers are valid as most kinds of data, so they come first. Later samples add
// zeros, signs, and the high bits that hashes use.
NumberBits invented(Type type, int sample, std::uint64_t noise) {
  const int variety = sample / 4;
  if (is_floating(type)) {
    const double unit = static_cast<double>(noise >> 11) * 0x1p-53;
    return bits_of(type, sample % 2 == 0 ? 0.25 + 1.5 * unit : 4 * unit - 2);
  }
  if (type == Type::boolean) return noise & 1;
  if (variety == 0) return sample % 2 == 0 ? 1 + noise % 2 : noise % 4;
  if (variety == 1) return noise % 10;
  return is_signed_integer(type) ? noise % 200 - 100 : noise;
}

// The elements of all arguments in one sample. Each is invented when it is first touched, so any
// index is valid.
class InventedData {
 public:
  InventedData(const Submission& submission, int sample)
      : call_(submission.call), sample_(sample) {}

  void* element(std::size_t argument, const Extent3& at) {
    void*& place = elements_[{argument, at[0], at[1], at[2]}];
    if (place != nullptr) return place;
    const ir::Parameter& view = call_.portable->parameters[argument];
    const std::size_t bytes = call_.arguments[argument].size;
    const int alignment = view.is_struct() ? view.layout->alignment : 16;
    place = std::memset(arena_.allocate(bytes, static_cast<std::size_t>(alignment)), 0, bytes);
    const std::uint64_t seed =
        k::random_bits(k::random_bits(sample_, argument, at[0]), at[1], at[2]);
    for (int part = 0; part < view.components; ++part) {
      const ir::Field field = field_of(view, part);
      const NumberBits bits = invented(field.type, sample_, k::random_bits(seed, part, 0));
      std::memcpy(static_cast<std::byte*>(place) + field.offset, &bits, size_of(field.type));
    }
    return place;
  }

  // Real numbers may differ by `relative` of the larger one, plus `absolute`.
  bool is_like(InventedData& other, double relative, double absolute) {
    for (const auto& [key, place] : other.elements_) element(key);
    return std::ranges::all_of(elements_, [&](const auto& entry) {
      const ir::Parameter& view = call_.portable->parameters[std::get<0>(entry.first)];
      const void* theirs = other.element(entry.first);
      for (int part = 0; part < view.components; ++part) {
        const ir::Field field = field_of(view, part);
        const NumberBits a = extended_bits(field, entry.second);
        const NumberBits b = extended_bits(field, theirs);
        if (a == b) continue;
        if (!is_floating(field.type)) return false;
        const double x = real_value(field.type, a);
        const double y = real_value(field.type, b);
        if (std::abs(x - y) > relative * std::max(std::abs(x), std::abs(y)) + absolute)
          return false;
      }
      return true;
    });
  }

 private:
  using Key = std::tuple<std::size_t, Index, Index, Index>;

  void* element(const Key& key) {
    return element(std::get<0>(key), {std::get<1>(key), std::get<2>(key), std::get<3>(key)});
  }

  const Call& call_;
  int sample_;
  std::pmr::monotonic_buffer_resource arena_;
  std::pmr::map<Key, void*> elements_{&arena_};
};

class InventedView final : public ElementSource {
 public:
  InventedView(InventedData& data, std::size_t argument) : data_(data), argument_(argument) {}
  void* element(const Extent3& at) override { return data_.element(argument_, at); }
  void touch_all() const override {}

 private:
  InventedData& data_;
  std::size_t argument_;
};

// Keeps the program's rounding mode, flags and traps away from the invented data.
class QuietArithmetic {
 public:
  QuietArithmetic() { std::feholdexcept(&saved_); }
  QuietArithmetic(const QuietArithmetic&) = delete;
  QuietArithmetic& operator=(const QuietArithmetic&) = delete;
  ~QuietArithmetic() { std::fesetenv(&saved_); }

 private:
  std::fenv_t saved_{};
};

Extent3 iteration_of(const Box3& range, int sample) {
  Extent3 at = range.lo;
  for (int d = 0; d < 3 && sample != 1; ++d) {
    at[d] =
        sample == 2 ? range.hi[d] - 1 : k::random_integer(0, sample, d, range.lo[d], range.hi[d]);
  }
  return at;
}

// False if the body indexed one of its own arrays out of bounds.
bool run_body(const Submission& submission, const Extent3& iteration, std::vector<RawView> views,
              InventedData& data) {
  std::deque<InventedView> sources;
  for (std::size_t i = 0; i < views.size(); ++i) views[i].source = &sources.emplace_back(data, i);
  try {
    const CheckedIndices checked;
    submission.checked(shifted({{0, 0, 0}, {1, 1, 1}}, iteration), views);
    return true;
  } catch (const UsageError&) {
    return false;
  }
}

}  // namespace

symbolic::Fidelity rehearsed_fidelity(const Submission& submission,
                                      const symbolic::Recording& recording) {
  std::vector<RawView> views(submission.operands.size());
  for (std::size_t i = 0; i < views.size(); ++i) {
    if (const int access = submission.operands[i].access; access >= 0)
      views[i].extent = submission.accesses[static_cast<std::size_t>(access)].box.extent();
  }
  const QuietArithmetic quiet;
  Interpreter interpreter(recording, submission.call.arguments, views, most_steps);
  for (int sample = 0; sample < samples; ++sample) {
    const Extent3 iteration = iteration_of(submission.call.range, sample);
    const auto interpret = [&](InventedData& data, int rounding) {
      std::fesetround(rounding);
      return interpreter.run(iteration,
                             [&](std::size_t i, const Extent3& at) { return data.element(i, at); });
    };
    // The interpreter goes first. Data that would make the body divide by zero, or loop for ever,
    // then never reaches it.
    InventedData recorded(submission, sample);
    if (!interpret(recorded, FE_TONEAREST)) continue;
    const double cancellation = slight * interpreter.largest_product();
    InventedData native(submission, sample);
    if (run_body(submission, iteration, views, native) &&
        native.is_like(recorded, gross, cancellation))
      continue;

    // A result that hangs on the last bits, as a chaotic one does, proves nothing.
    const auto survives = [&](int rounding) {
      InventedData rounded(submission, sample);
      interpreter.allow_steps(most_steps);
      return interpret(rounded, rounding) && rounded.is_like(recorded, slight, 0);
    };
    if (survives(FE_UPWARD) && survives(FE_DOWNWARD)) return symbolic::Fidelity::unfaithful;
  }
  return symbolic::Fidelity::faithful;
}

}  // namespace hetra::detail
