// What can be checked of generated code without running it.
#include <algorithm>
#include <string>
#include <string_view>

#include "codegen/codegen.hpp"
#include "runtime/kernel/launch.hpp"
#include "support/catch.hpp"
#include "support/sample_kernels.hpp"

namespace hetra::test {
namespace {

using codegen::Dialect;

template <class T>
const ir::Kernel& saxpy(std::string_view name = "saxpy") {
  return record(name, samples::saxpy, T{}, in<T>('x', Extent{1}), out<T>('y', Extent{1}));
}

std::string text_of(const ir::Kernel& kernel, Dialect dialect, bool aliased = false) {
  return codegen::emit(kernel, {.dialect = dialect}, {.aliased = aliased}).text;
}

TEST_CASE("the source asks for no more than the kernel needs", "[source]") {
  CHECK_THAT(text_of(saxpy<double>(), Dialect::opencl), contains("cl_khr_fp64"));
  CHECK_THAT(text_of(saxpy<float>(), Dialect::opencl), !contains("cl_khr_fp64"));
  CHECK_THAT(text_of(saxpy<double>(), Dialect::cuda), contains("extern \"C\"") && !contains("#"));
  for (const Dialect dialect : {Dialect::opencl, Dialect::cuda}) {
    CHECK_THAT(text_of(saxpy<float>(), dialect), contains("restrict"));
    CHECK_THAT(text_of(saxpy<float>(), dialect, true), !contains("restrict"));
  }
}

TEST_CASE("any name gives a valid entry", "[source]") {
  CHECK(emit(saxpy<float>("float"), codegen::Target{}, {}).entry == "hetra_float");
  CHECK(emit(saxpy<float>("y += a*x\n"), codegen::Target{}, {}).entry == "hetra_y_a_x_");
}

TEST_CASE("a group is no larger than the device allows", "[source]") {
  CHECK(emit(saxpy<float>(), codegen::Target{.largest_group = 100}, {}).group[0] == 64);
}

TEST_CASE("any chunk fits CUDA's grid, and thin ones fill their groups", "[source]") {
  const codegen::Source source = codegen::emit(
      record<3>("number", samples::number_3d, out('a', Extent{1, 1, 1})), {Dialect::cuda}, {});
  const auto groups_for = [&](Extent<3> extent) {
    return make_call(source, {.chunk = {{}, extent}, .views = {detail::RawView{}}}).groups;
  };
  constexpr Index huge = Index{1} << 40;
  for (const Extent<3> extent : {Extent{huge, 1, 1}, Extent{2, huge, 3}, Extent{1, 1, huge}}) {
    const codegen::GridSize groups = groups_for(extent);
    CHECK(groups[0] <= 0x7FFFFFFF);
    CHECK(std::max(groups[1], groups[2]) <= 65535);
  }
  CHECK(groups_for({1280, 1, 2}) == codegen::GridSize{1, 1, 10});
  CHECK(groups_for({1, 1, 2560}) == codegen::GridSize{10, 1, 1});
}

}  // namespace
}  // namespace hetra::test
