// What a CUDA expert would look at in untuned code, short of its time: registers and instructions
// for sm_90, and the traffic that the double counts.
#include <string>

#include "codegen/codegen.hpp"
#include "cuda/nvrtc.hpp"
#include "devices/codegen/comparison.hpp"
#include "devices/codegen/gpu_samples.hpp"
#include "devices/cuda_double/execution/elf.hpp"
#include "devices/cuda_double/fresh_machine.hpp"
#include "support/sample_kernels.hpp"

namespace hetra::test {
namespace {

using detail::ViewParameter;
using Reads = ViewParameter<const double, 1>;
using Reads2 = ViewParameter<const double, 2>;
using Writes = ViewParameter<double, 1>;
using Writes2 = ViewParameter<double, 2>;

const detail::Specialisation broad{.small = true, .is_broad = true};

// The section .nv.info lists attributes: a format, a kind, and a value or a payload's size.
unsigned registers_in(const std::string& cubin) {
  constexpr char with_payload = 4;
  constexpr char register_count = 0x2f;
  const auto sections = cuda::sections_of(cubin.data());
  const auto names = sections[cuda::read_unaligned<Elf64_Ehdr>(cubin.data()).e_shstrndx].sh_offset;
  for (const Elf64_Shdr& section : sections) {
    if (std::string_view(&cubin[names + section.sh_name]) != ".nv.info") continue;
    for (auto at = section.sh_offset; at < section.sh_offset + section.sh_size;) {
      if (cubin[at + 1] == register_count) return cuda::read_unaligned<unsigned>(&cubin[at + 8]);
      at +=
          4 + (cubin[at] == with_payload ? cuda::read_unaligned<std::uint16_t>(&cubin[at + 2]) : 0);
    }
  }
  throw std::runtime_error("the CUBIN gives no count of registers");
}

template <int Rank, class... Parameters>
void check_machine_code(auto body, unsigned most_registers, const std::string& instruction) {
  const ir::Kernel& kernel = detail::recorded<Rank, decltype(body), Parameters...>("sample");
  const std::string text = codegen::emit(kernel, {DeviceKind::cuda}, broad).text;
  CHECK(registers_in(detail::cuda::compile_image("sample", text, 90)) <= most_registers);
  // NVRTC gives PTX for a card that it does not know.
  CHECK_THAT(detail::cuda::compile_image("sample", text, 91),
             contains(".target sm_90") && contains(instruction) && !contains("div.u64") &&
                 !contains("div.s64") && !contains(".local"));
}

TEST_CASE("untuned kernels take few registers, and divide no long integers", "[.][quality]") {
  using Indices = ViewParameter<const int, 1>;
  check_machine_code<1, detail::ScalarParameter<double>, Reads, Writes>(samples::saxpy, 32,
                                                                        "ld.global.nc.v2.f64");
  check_machine_code<2, Reads2, Writes2>(gpu_samples::stencil, 40, "ld.global.nc.f64");
  check_machine_code<2, Reads2, Writes2>(gpu_samples::transpose, 32, "ld.shared");
  check_machine_code<2, Reads2, Reads2, Writes2>(gpu_samples::matmul, 64, "ld.shared.v2.f64");
  check_machine_code<1, Reads2, Reads, Writes>(gpu_samples::matvec, 48, "shfl.sync");
  check_machine_code<1, Indices, Indices, Reads, Reads, Writes>(samples::spmv, 48, "shfl.sync");
}

template <int Rank>
CudaDouble::Traffic traffic_of(Box<Rank> range, auto body, auto... arguments) {
  const FreshMachine machine({.gpus = 1, .measures_traffic = true});
  compare({.specialisation = broad}, range, body, arguments...);
  return machine->take_traffic();
}

double bytes_for_each(const CudaDouble::Traffic& traffic, Index count) {
  return static_cast<double>(traffic.bytes) / static_cast<double>(count);
}

// Uncoalesced, each double would cost a sector of 32 bytes. The views begin inside a sector, which
// adds up to a quarter.
TEST_CASE("untuned kernels use the whole of each sector", "[.][quality]") {
  constexpr Index n = 128;
  const Box<2> square{{0, 0}, {n, n}};
  const Array<const double, 2> a({n, n}, [](int at) { return at % 7; });
  const Array<double, 2> b({n, n});
  CHECK(bytes_for_each(traffic_of(square, gpu_samples::transpose, a, b), n * n) <= 1.25 * 16);
  CHECK(bytes_for_each(traffic_of(square, gpu_samples::by_columns, a, b), n * n) <= 1.25 * 16);
  // Untiled, a product reads 9 bytes or more for each of its terms.
  CHECK(bytes_for_each(traffic_of(square, gpu_samples::matmul, a, a, b), n * n * n) < 1);
  const Array<const double> x(n, [](int at) { return at % 3; });
  CHECK(bytes_for_each(traffic_of(Box<1>{0, n}, gpu_samples::matvec, a, x, Array<double>(n)),
                       n * n) <= 1.25 * 16);
}

CudaDouble::Traffic product_with_rows(int rows, int length) {
  const int entries = rows * length;
  return traffic_of(Box<1>{0, rows}, samples::spmv,
                    Array<const int>(rows + 1, [&](int row) { return row * length; }),
                    Array<const int>(entries), Array<const double>(entries, [](int) { return 1; }),
                    Array<const double>(1, [](int) { return 2; }), Array<double>(rows));
}

TEST_CASE("a row gets lanes by its length, and a huge one is split", "[.][quality]") {
  // An item for each row would read 65 bytes for each entry, of which 12 are needed.
  CHECK(bytes_for_each(product_with_rows(512, 28), Index{512} * 28) < 32);
  CHECK(bytes_for_each(product_with_rows(512, 128), Index{512} * 128) < 17);

  // One group of 256 items would make over 11,000 loads with each.
  const CudaDouble::Traffic huge = product_with_rows(1, 1'000'000);
  CHECK(huge.most_accesses_by_a_thread < 1500);
}

}  // namespace
}  // namespace hetra::test
