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

template <class T>
const ir::Kernel& saxpy(std::string_view name = "saxpy") {
  return record(name, samples::saxpy, T{}, in<T>('x', Extent{1}), out<T>('y', Extent{1}));
}

std::string text_of(const ir::Kernel& kernel, DeviceKind dialect, bool aliased = false) {
  return codegen::emit(kernel, {dialect}, {.aliased = aliased}).text;
}

TEST_CASE("the source asks for no more than the kernel needs", "[source]") {
  CHECK_THAT(text_of(saxpy<double>(), DeviceKind::opencl), contains("cl_khr_fp64"));
  CHECK_THAT(text_of(saxpy<float>(), DeviceKind::opencl), !contains("cl_khr_fp64"));
  CHECK_THAT(text_of(saxpy<double>(), DeviceKind::cuda),
             contains("extern \"C\"") && !contains("#include"));
  for (const DeviceKind dialect : {DeviceKind::opencl, DeviceKind::cuda}) {
    CHECK_THAT(text_of(saxpy<float>(), dialect), contains("restrict"));
    CHECK_THAT(text_of(saxpy<float>(), dialect, true), !contains("restrict"));
  }
}

TEST_CASE("any name gives a valid entry", "[source]") {
  CHECK(codegen::emit(saxpy<float>("float"), codegen::Target{}, {}).entry == "hetra_float");
  CHECK(codegen::emit(saxpy<float>("y += a*x\n"), codegen::Target{}, {}).entry == "hetra_y_a_x_");
}

TEST_CASE("a group is no larger than the device allows", "[source]") {
  CHECK(codegen::emit(saxpy<float>(), codegen::Target{.largest_group = 100}, {}).layout.group ==
        64);
}

TEST_CASE("a pass that is not valid, or does not fit the device, is left out", "[source]") {
  const auto mirrored = [](auto i, auto j, auto a, auto b) { b(i, j) = a(j, i); };
  const ir::Kernel& kernel =
      record<2>("t", mirrored, in('a', Extent{1, 1}), out('b', Extent{1, 1}));
  const detail::Recipe recipe = detail::Recipe::parse("stage=16,narrow=on");
  const auto left_out = [&](codegen::Target target, const detail::Specialisation& given) {
    return recipe.beyond(codegen::applied(kernel, target, given)).text();
  };
  CHECK(left_out({}, {.small = true, .recipe = recipe}).empty());
  CHECK(left_out({}, {.small = false, .recipe = recipe}) == "narrow=on");
  CHECK(left_out({}, {.aliased = true, .small = true, .recipe = recipe}) == "stage=16");
  CHECK(left_out({.local_bytes = 1024}, {.small = true, .recipe = recipe}) == "stage=16");

  const auto calls = make_calls(codegen::emit(kernel, {}, {.recipe = recipe}),
                                {.chunk = {{}, {1, Index{16} * 70'000, 16}}, .views = {{}, {}}});
  REQUIRE(calls.size() == 2);
  CHECK(calls[0].groups == codegen::GridSize{1, 65535, 1});
  CHECK(calls[1].groups == codegen::GridSize{1, 70'000 - 65535, 1});
}

TEST_CASE("any chunk fits CUDA's grid, and thin ones fill their groups", "[source]") {
  const codegen::Source source = codegen::emit(
      record<3>("number", samples::number_3d, out('a', Extent{1, 1, 1})), {DeviceKind::cuda}, {});
  const auto groups_for = [&](Extent<3> extent) {
    return make_calls(source, {.chunk = {{}, extent}, .views = {detail::RawView{}}})[0].groups;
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
