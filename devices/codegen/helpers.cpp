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

std::string_view short_name(ir::Type type) {
  constexpr std::string_view names[]{"i32", "u32", "i64", "u64", "f32", "f64"};
  return names[static_cast<int>(type) - static_cast<int>(ir::Type::i32)];
}

ir::Type bits_type(ir::Type type) { return size_of(type) == 4 ? ir::Type::u32 : ir::Type::u64; }

// As std::min and std::max.
std::string combined(Combine operation, std::string_view a, std::string_view b) {
  if (operation == Combine::min) return fmt::format("{1} < {0} ? {1} : {0}", a, b);
  if (operation == Combine::max) return fmt::format("{0} < {1} ? {1} : {0}", a, b);
  return fmt::format("{} {} {}", a, operation == Combine::add ? '+' : '*', b);
}

}  // namespace

// Empty if the language has none. OpenCL's optional 64-bit minimum and maximum are not relied on.
std::string Helpers::native_atomic(Atomic kind, ir::Type type) const {
  constexpr std::string_view cuda[]{"Add", "Min", "Max", "Exch", "CAS"};
  constexpr std::string_view opencl[]{"add", "min", "max", "xchg", "cmpxchg"};
  const auto at = static_cast<std::size_t>(kind);
  if (spelling_.is_cuda()) {
    return is_floating(type) && kind != Atomic::add ? "" : fmt::format("atomic{}", cuda[at]);
  }
  const bool is_wide = size_of(type) == 8;
  if (is_floating(type) || (is_wide && (kind == Atomic::min || kind == Atomic::max))) return "";
  return fmt::format("{}_{}", is_wide ? "atom" : "atomic", opencl[at]);
}

std::string Helpers::atomic(Atomic kind, ir::Type type, bool is_local, const std::string& element,
                            const std::string& values) {
  if (!spelling_.is_cuda() && size_of(type) == 8) {
    definitions_["#"] = "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable\n";
  }
  std::string name = native_atomic(kind, type);
  if (name.empty()) {
    constexpr std::string_view kinds[]{"add", "min", "max", "exchange"};
    name = fmt::format("{}_{}_{}", is_local ? "local" : "global", kinds[static_cast<int>(kind)],
                       short_name(type));
    define_by_exchange(name, kind, type, is_local);
  } else if (spelling_.is_cuda() && type == ir::Type::i64 && kind != Atomic::min &&
             kind != Atomic::max) {
    return fmt::format("(long long){}((unsigned long long*)&{}, {})", name, element, values);
  }
  return fmt::format("{}(&{}, {})", name, element, values);
}

// It starts from a guess, since a plain read would race with the other items.
void Helpers::define_by_exchange(const std::string& name, Atomic kind, ir::Type type,
                                 bool is_local) {
  const ir::Type bits = bits_type(type);
  const std::string_view space = spelling_.is_cuda() ? "" : is_local ? "__local " : "__global ";
  const std::string wanted = kind == Atomic::exchange
                                 ? "value"
                                 : combined(kind == Atomic::add   ? Combine::add
                                            : kind == Atomic::min ? Combine::min
                                                                  : Combine::max,
                                            "found", "value");
  Text text;
  text.open("{0}{1} {2}({3}{1}* at, {1} value)", spelling_.helper(), spelling_.type(type), name,
            space);
  text.open("for ({} guess = 0;;)", spelling_.type(bits));
  text.line("const {} found = {};", spelling_.type(type), spelling_.bit_cast(type, bits, "guess"));
  text.line("const {0} seen = {1}(({2}{0}*)at, guess, {3});", spelling_.type(bits),
            native_atomic(Atomic::compare_exchange, bits), space,
            spelling_.bit_cast(bits, type, wanted));
  text.line("if (seen == guess) return found;");
  text.line("guess = seen;");
  text.close_to(0);
  definitions_[name] = text.take();
}

void Helpers::write_shuffles(Text& text, Combine operation, ir::Type type, std::size_t team) const {
  const std::size_t width = std::min(team, warp_lanes);
  const std::size_t present = std::min(group_, warp_lanes);
  text.open("for (int gap = {}; gap > 0; gap /= 2)", width / 2);
  text.line("const {} other = __shfl_down_sync({:#x}U, value, gap, {});", spelling_.type(type),
            (std::uint64_t{1} << present) - 1, width);
  text.line("value = {};", combined(operation, "value", "other"));
  text.close();
  if (team > warp_lanes) {
    text.line("if (threadIdx.x % 32 == 0) scratch[threadIdx.x / 32] = value;");
    text.line("{};", spelling_.barrier());
    text.open("for (int warp = 1; threadIdx.x == 0 && warp < {}; ++warp)", team / warp_lanes);
    text.line("value = {};", combined(operation, "value", "scratch[warp]"));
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
  text.line("scratch[item] = {};", combined(operation, "scratch[item]", "other"));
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
