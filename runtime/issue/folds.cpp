#include "issue/folds.hpp"

#include <hetra/detail/symbolic/record.hpp>
#include <hetra/k.hpp>

#include <cstring>

#include "launch/private_copies.hpp"

namespace hetra::detail {
namespace {

// With up to this many elements, a whole work-group shares the copies of each.
constexpr Index most_shared_elements = 64;
constexpr Index fold_lanes = 64;

// One iteration is one element. The copies lie one after another.
struct AddCopies {
  void operator()(auto i, auto count, auto copies, auto target) const {
    target[i] += k::sum(0, count, [&](auto copy) { return +copies[copy * target.size() + i]; });
  }
};

// The order does not matter here, so each lane first takes every 64th copy into its own.
template <ir::Combine Operation>
struct CombineCopies {
  static auto combined(const auto& a, const auto& b) {
    if constexpr (Operation == ir::Combine::multiply) {
      return a * b;
    } else if constexpr (Operation == ir::Combine::min) {
      return k::select(b < a, b, a);
    } else {
      return k::select(a < b, b, a);
    }
  }

  void operator()(auto i, auto count, auto copies, auto target) const {
    const auto into = [&](auto total, auto first, auto step, auto end) {
      k::loop(0, (end - first + step - 1) / step, [&](auto turn) {
        total = combined(total, +copies[(first + turn * step) * target.size() + i]);
      });
      return total;
    };
    const auto lanes = k::min(count, fold_lanes);
    k::for_each(0, lanes, [&](auto lane) {
      copies[lane * target.size() + i] =
          into(+copies[lane * target.size() + i], lane + lanes, lanes, count);
    });
    target[i] = into(+target[i], Index{0}, Index{1}, lanes);
  }
};

template <class T, class Body>
const ir::Kernel* fold_kernel() {
  return &recorded<1, Body, ScalarParameter<Index>, ViewParameter<T, 1>, ViewParameter<T, 1>>(
      "combine reduction");
}

template <class T>
const ir::Kernel* fold_kernel(ir::Combine operation) {
  using enum ir::Combine;
  if (operation == add) return fold_kernel<T, AddCopies>();
  if (operation == multiply) return fold_kernel<T, CombineCopies<multiply>>();
  return operation == min ? fold_kernel<T, CombineCopies<min>>()
                          : fold_kernel<T, CombineCopies<max>>();
}

const ir::Kernel* fold_kernel(ir::Type type, ir::Combine operation) {
  if (type == ir::Type::f32) return fold_kernel<float>(operation);
  if (type == ir::Type::f64) return fold_kernel<double>(operation);
  if (type == ir::Type::i32) return fold_kernel<std::int32_t>(operation);
  return type == ir::Type::i64 ? fold_kernel<std::int64_t>(operation) : nullptr;
}

}  // namespace

std::optional<Fold> fold_for(const Workload& workload, std::size_t argument, Index copies) {
  const Operand& operand = workload.submission().operands[argument];
  const ir::Parameter& view = workload.call().portable->parameters[argument];
  const Extent3 extent = workload.access_of(argument)->box.extent();
  // A sum of complex numbers is that of their parts.
  const bool can_combine = view.is_number() ? operand.operation != ir::Combine::other
                                            : operand.operation == ir::Combine::add;
  const ir::Kernel* kernel = can_combine ? fold_kernel(view.type, operand.operation) : nullptr;
  if (kernel == nullptr || extent.size() != extent[2]) return std::nullopt;

  const Index numbers = extent.size() * view.components;
  const Argument elements{ArgumentKind::view, size_of(view.type)};
  Fold fold{{.name = kernel->name,
             .range = {{0, 0, 0}, {1, 1, numbers}},
             .arguments = {{ArgumentKind::scalar, sizeof copies}, elements, elements},
             .portable = kernel}};
  std::memcpy(fold.call.arguments.front().value.data(), &copies, sizeof copies);
  fold.specialisation.recipe.set(
      Pass::nested, numbers <= most_shared_elements ? Nested::work_group : Nested::in_place);
  // For devices that only stand in for real ones.
  fold.call.cpu = [&operand, copies, size = size_of(view.type), parts = view.components](
                      const Box3& range, std::span<const RawView> views) {
    auto* const all = static_cast<std::byte*>(views[1].memory);
    fold_copies(operand, size * static_cast<std::size_t>(parts), all, range.size() / parts, copies);
    operand.combine(
        static_cast<std::byte*>(views[2].memory) + views[2].offset * static_cast<Index>(size), all,
        range.size() / parts);
  };
  return fold;
}

Launch launch_of(const Fold& fold, const Program& program, void* copies, const RawView& target) {
  const Index numbers = fold.call.range.size();
  Index count = 0;
  std::memcpy(&count, fold.call.arguments.front().value.data(), sizeof count);
  const auto view = [](void* memory, Index offset, Index size) {
    return RawView{memory, offset, {1, 1, size}, dense_strides({1, 1, size})};
  };
  Launch launch{&fold.call,
                &program,
                fold.call.range,
                {{},
                 view(copies, 0, numbers * count),
                 view(target.memory, target.offset * (numbers / target.extent.size()), numbers)}};
  // A simulated device is charged for the launch alone.
  launch.demand.items = 1e18;
  return launch;
}

}  // namespace hetra::detail
