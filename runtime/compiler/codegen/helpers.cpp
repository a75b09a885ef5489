#include "helpers.hpp"

#include <algorithm>

namespace hetra::codegen {
namespace {

using ir::Atomic;
using ir::Combine;

constexpr std::size_t warp_lanes = 32;

constexpr std::string_view cuda_vectors = R"(template <class T, int N>
struct alignas(sizeof(T) * N < 16 ? sizeof(T) * N : 16) Lanes {
  T s[N];
};

template <int N, class T>
__device__ Lanes<T, N> all_lanes(T value) {
  Lanes<T, N> lanes;
  for (int l = 0; l < N; ++l) lanes.s[l] = value;
  return lanes;
}

template <int N, class T>
__device__ Lanes<T, N> load_lanes(const T* at) {
  if ((unsigned long long)at % alignof(Lanes<T, N>) == 0) return *(const Lanes<T, N>*)at;
  Lanes<T, N> lanes;
  for (int l = 0; l < N; ++l) lanes.s[l] = at[l];
  return lanes;
}

template <int N, class T>
__device__ void store_lanes(T* at, Lanes<T, N> lanes) {
  if ((unsigned long long)at % alignof(Lanes<T, N>) == 0) {
    *(Lanes<T, N>*)at = lanes;
  } else {
    for (int l = 0; l < N; ++l) at[l] = lanes.s[l];
  }
}
)";

}  // namespace

Atomic atomic_for(Combine operation) {
  if (operation == Combine::add) return Atomic::add;
  if (operation == Combine::multiply) return Atomic::multiply;
  return operation == Combine::min ? Atomic::min : Atomic::max;
}

std::string combined(Atomic operation, std::string_view a, std::string_view b) {
  if (operation == Atomic::min) return fmt::format("{1} < {0} ? {1} : {0}", a, b);
  if (operation == Atomic::max) return fmt::format("{0} < {1} ? {1} : {0}", a, b);
  return fmt::format("{} {} {}", a, operation == Atomic::add ? '+' : '*', b);
}

std::string_view short_name(ir::Type type) {
  constexpr std::string_view names[]{"bool", "i8",  "u8",  "i16", "u16", "i32",
                                     "u32",  "i64", "u64", "f32", "f64"};
  return names[static_cast<int>(type)];
}

void Helpers::write_shuffles(Text& text, Combine operation, ir::Type type, std::size_t team) const {
  const std::size_t width = std::min(team, warp_lanes);
  const std::size_t present = std::min(group_, warp_lanes);
  text.open("for (int gap = {}; gap > 0; gap /= 2)", width / 2);
  text.line("const {} other = __shfl_down_sync({:#x}U, value, gap, {});", spelling_.type(type),
            (std::uint64_t{1} << present) - 1, width);
  text.line("value = {};", combined(atomic_for(operation), "value", "other"));
  text.close();
  if (team > warp_lanes) {
    text.line("if (threadIdx.x % 32 == 0) scratch[threadIdx.x / 32] = value;");
    text.line("{};", spelling_.barrier());
    text.open("for (int warp = 1; threadIdx.x == 0 && warp < {}; ++warp)", team / warp_lanes);
    text.line("value = {};", combined(atomic_for(operation), "value", "scratch[warp]"));
    text.close();
    text.line("{};", spelling_.barrier());
  }
  text.line("return value;");
}

// OpenCL 1.2 has no shuffles.
void Helpers::write_tree(Text& text, Combine operation, ir::Type type, std::size_t team) const {
  text.line("const int item = (int)get_local_id(0);");
  text.line("scratch[item] = value;");
  text.line("barrier(CLK_LOCAL_MEM_FENCE);");
  text.open("for (int gap = {}; gap > 0; gap /= 2)", team / 2);
  text.open("if (item % {} < gap)", team);
  text.line("const {} other = scratch[item + gap];", spelling_.type(type));
  text.line("scratch[item] = {};", combined(atomic_for(operation), "scratch[item]", "other"));
  text.close();
  text.line("barrier(CLK_LOCAL_MEM_FENCE);");
  text.close();
  text.line("return scratch[item];");
}

std::string Helpers::combine(Combine operation, ir::Type type, std::size_t team,
                             const std::string& value) {
  constexpr std::string_view names[]{"", "sum", "product", "min", "max"};
  const std::string name =
      fmt::format("{}_of_{}_{}", names[static_cast<int>(operation)], team, short_name(type));
  Text text;
  text.open("{0}{1} {2}({1} value, {3}{1}* scratch)", spelling_.helper(), spelling_.type(type),
            name, spelling_.is_cuda() ? "" : "__local ");
  spelling_.is_cuda() ? write_shuffles(text, operation, type, team)
                      : write_tree(text, operation, type, team);
  text.close();
  definitions_[name] = text.take();
  scratch_.insert(type);
  return fmt::format("{}({}, scratch_{})", name, value, short_name(type));
}

std::string Helpers::load(int lanes, const std::string& element) {
  if (!spelling_.is_cuda()) return fmt::format("vload{}(0, &{})", lanes, element);
  definitions_["Lanes"] = cuda_vectors;
  return fmt::format("load_lanes<{}>(&{})", lanes, element);
}

std::string Helpers::store(int lanes, const std::string& element, const std::string& value) {
  if (!spelling_.is_cuda()) return fmt::format("vstore{}({}, 0, &{})", lanes, value, element);
  definitions_["Lanes"] = cuda_vectors;
  return fmt::format("store_lanes(&{}, {})", element, value);
}

std::string Helpers::definitions() const {
  std::string all;
  for (const auto& [name, text] : definitions_) all += text + '\n';
  return all;
}

void Helpers::declare_scratch(Text& text) const {
  const std::size_t size = spelling_.is_cuda() ? (group_ + warp_lanes - 1) / warp_lanes : group_;
  for (const ir::Type type : scratch_) {
    text.line("{} {} scratch_{}[{}];", spelling_.local(), spelling_.type(type), short_name(type),
              size);
  }
}

}  // namespace hetra::codegen
