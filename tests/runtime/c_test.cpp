// hetra.h. The examples in C are built and run by package.languages.
#include <hetra/c_binding.hpp>

#include <hetra/hetra.h>

#include <complex>
#include <hetra/box.hpp>
#include <numeric>

#include "devices/cuda_double/fresh_machine.hpp"
#include "runtime/support/trace_file.hpp"
#include "support/c_runtime.hpp"

namespace hetra::test {
namespace {

template <class T>
T& element(const hetra_call* call, int argument, Index i = 0, Index j = 0, Index k = 0) {
  const hetra_view& view = call->arguments[argument];
  return static_cast<T*>(view.data)[(i - view.first[0]) * view.stride[0] +
                                    (j - view.first[1]) * view.stride[1] + k - view.first[2]];
}

int do_nothing(const hetra_call* /*call*/) { return 0; }

int triple_and_add(const hetra_call* call) {
  element<Index>(call, 0) = 3 * element<Index>(call, 0) + element<Index>(call, 1);
  return 0;
}

TEST_CASE("tasks from C run in order, on copies of their values") {
  std::vector<Index> x{1};
  CRuntime rt({std::string("--hetra-devices=cpu"),
               GENERATE("--hetra-cold", "--hetra-check", "--hetra-shuffle=3")});
  hetra_buffer* const buffer = rt.wrap(x, HETRA_INT64);
  Index expected = 1;
  for (Index step = 0; step < 30; expected = 3 * expected + step++)
    REQUIRE(rt.submit(triple_and_add, {hetra_use(buffer, HETRA_INOUT),
                                       hetra_value(&step, HETRA_INT64)}) == HETRA_OK);
  REQUIRE(hetra_wait(rt.get()) == HETRA_OK);
  CHECK(x[0] == expected);
}

TEST_CASE("a view from C has the shape and the indices of its slice") {
  CRuntime rt({std::string("--hetra-devices=cpu"), GENERATE("--hetra-cold", "--hetra-check")});
  struct alignas(16) Mark {
    std::array<char, 19> text;
    int value;
  };
  std::vector<int> x(std::size_t{4} * 5 * 8);
  hetra_buffer* whole = nullptr;
  REQUIRE(hetra_wrap(rt.get(), x.data(), HETRA_INT32, 3, std::array<Index, 3>{4, 5, 6}.data(),
                     std::array<Index, 2>{40, 8}.data(), &whole) == HETRA_OK);
  REQUIRE(hetra_renumber(rt.keep(whole), std::array<Index, 3>{-1, 10, 0}.data()) == HETRA_OK);
  hetra_buffer* const part = rt.slice(whole, {3, {0, 12, 1}, {2, 15, 5}});
  REQUIRE(hetra_renumber(part, std::array<Index, 3>{7, 0, -2}.data()) == HETRA_OK);
  const auto mark = [](const hetra_call* call) {
    const hetra_view& view = call->arguments[1];
    element<int>(call, 1, 8, 2, 1) = element<Mark>(call, 0).value;
    const bool is_aligned = reinterpret_cast<std::uintptr_t>(call->arguments[0].data) % 16 == 0;
    return is_aligned && view.extent[0] == 2 && view.extent[1] == 3 && view.extent[2] == 4 &&
                   call->count == 2
               ? 0
               : 1;
  };
  const Mark given{{}, 42};
  REQUIRE(rt.submit(mark, {hetra_value(&given, HETRA_BYTES(sizeof given)),
                           hetra_use(part, HETRA_OUT)}) == HETRA_OK);
  REQUIRE(hetra_wait(rt.get()) == HETRA_OK);
  CHECK(x[2 * 40 + 4 * 8 + 4] == 42);
  CHECK(std::ranges::count(x, 0) == std::ssize(x) - 1);
}

TEST_CASE("C has every kind of access") {
  CRuntime rt({"--hetra-devices=cpu"});
  std::vector<Index> x{100, 1, 100, 0, 0, 0, 0};
  hetra_buffer* const all = rt.wrap(x, HETRA_INT64);
  const auto at = [&](Index i) { return rt.slice(all, {1, {i}, {i + 1}}); };
  const hetra_reduction by_or{[](void* into, const void* term) {
                                *static_cast<Index*>(into) |= *static_cast<const Index*>(term);
                              },
                              &x[6]};
  const auto contribute = [](const hetra_call* call) {
    const Index term = element<Index>(call, 7) = element<Index>(call, 0);
    element<Index>(call, 1) += term;
    element<Index>(call, 2) *= term;
    element<Index>(call, 3) = std::min(element<Index>(call, 3), term);
    element<Index>(call, 4) = std::max(element<Index>(call, 4), term);
    element<Index>(call, 5) |= Index{1} << term;
    element<Index>(call, 6) += 1;
    return 0;
  };
  for (Index term = 2; term <= 5; ++term) {
    REQUIRE(rt.submit(contribute, {hetra_value(&term, HETRA_INT64), hetra_use(at(0), HETRA_SUM),
                                   hetra_use(at(1), HETRA_PRODUCT), hetra_use(at(2), HETRA_MINIMUM),
                                   hetra_use(at(3), HETRA_MAXIMUM), hetra_reduce(at(4), &by_or),
                                   hetra_use(at(5), HETRA_COMMUTE),
                                   hetra_use(at(6), HETRA_SCRATCH)}) == HETRA_OK);
  }
  const auto parent = [](const hetra_call* call) -> int {
    const Index term = 1;
    const hetra_code child{"child", triple_and_add};
    const std::array arguments{
        hetra_use(static_cast<hetra_buffer*>(call->arguments[0].data), HETRA_INOUT),
        hetra_value(&term, HETRA_INT64)};
    return hetra_submit(call->runtime, &child, 2, arguments.data(), nullptr, nullptr);
  };
  REQUIRE(rt.submit(parent, {hetra_use(at(5), int{HETRA_WEAK} + HETRA_INOUT)}) == HETRA_OK);
  REQUIRE(hetra_wait(rt.get()) == HETRA_OK);
  CHECK(x == std::vector<Index>{114, 120, 2, 5, 60, 13, 0});
}

TEST_CASE("a task from C can fail, and what reads its output is skipped") {
  CRuntime rt({"--hetra-devices=cpu"});
  std::vector<Index> x{1};
  hetra_buffer* const buffer = rt.wrap(x, HETRA_INT64);
  const auto [body, message] = GENERATE(table<hetra_body, std::string>(
      {{[](const hetra_call*) -> int { return hetra_fail("no luck"); }, "no luck"},
       {[](const hetra_call*) { return 7; }, "returned 7"},
       {[](const hetra_call* call) -> int { return hetra_stop(call->runtime); },
        "a task cannot stop"}}));
  hetra_future* future = nullptr;
  REQUIRE(rt.submit(body, {hetra_use(buffer, HETRA_OUT)}) == HETRA_OK);
  REQUIRE(rt.submit(triple_and_add,
                    {hetra_use(buffer, HETRA_INOUT), hetra_value(x.data(), HETRA_INT64)},
                    &future) == HETRA_OK);
  CHECK(hetra_get(future) == HETRA_TASK_FAILED);
  CHECK_THAT(hetra_error_message(), contains(message) && contains("c_runtime.hpp:"));
  hetra_free_future(future);
  CHECK(hetra_wait(rt.get()) == HETRA_TASK_FAILED);
  CHECK(x[0] == 1);
}

TEST_CASE("--check finds a body in C that writes its input") {
  CRuntime rt({"--hetra-devices=cpu", "--hetra-check"});
  std::vector<Index> x{1};
  REQUIRE(rt.submit(triple_and_add, {hetra_use(rt.wrap(x, HETRA_INT64), HETRA_IN),
                                     hetra_value(x.data(), HETRA_INT64)}) == HETRA_OK);
  check_refused(hetra_wait(rt.get()), "it writes argument 1, which is an input");
}

TEST_CASE("a future from C can be cancelled while a view holds its task back") {
  CRuntime rt({"--hetra-devices=cpu"});
  std::vector<Index> x{1};
  hetra_buffer* const buffer = rt.wrap(x, HETRA_INT64);
  hetra_view view;
  hetra_future* future = nullptr;
  REQUIRE(hetra_acquire(rt.get(), buffer, HETRA_INOUT, &view) == HETRA_OK);
  REQUIRE(rt.submit(do_nothing, {hetra_use(buffer, HETRA_IN)}, &future) == HETRA_OK);
  *static_cast<Index*>(view.data) = 5;
  int answer = -1;
  CHECK((hetra_ready(future, &answer) == HETRA_OK && answer == 0));
  CHECK((hetra_cancel(future, &answer) == HETRA_OK && answer == 1));
  hetra_release(&view);
  hetra_release(&view);
  CHECK(hetra_get(future) == HETRA_CANCELLED);
  hetra_free_future(future);
  CHECK(x[0] == 5);
}

TEST_CASE("a null or wrong argument from C gives an error that names it") {
  CRuntime rt({"--hetra-devices=cpu"});
  CRuntime other({"--hetra-devices=cpu"});
  std::vector<std::complex<double>> x(8);
  hetra_buffer* const buffer = rt.wrap(x, HETRA_DOUBLE_COMPLEX);
  hetra_buffer* made = buffer;
  const Index size = 8;
  const Index negative = -1;
  const hetra_box beyond{1, {4}, {9}};
  const hetra_box flat{2, {}, {1, 1}};
  const hetra_code code{"nothing", do_nothing};
  const hetra_footprint near{};
  hetra_view view;
  check_refused(hetra_start(nullptr, nullptr, nullptr),
                "hetra_start: the place for the runtime is null");
  check_refused(hetra_wait(nullptr), "the runtime is null");
  check_refused(hetra_stop(nullptr), "the runtime is null");
  check_refused(hetra_allocate(rt.get(), 0, 1, &size, &made), "0 is not a type");
  CHECK(made == nullptr);
  check_refused(hetra_allocate(rt.get(), HETRA_FLOAT, 4, &size, &made), "not 4");
  check_refused(hetra_allocate(rt.get(), HETRA_FLOAT, 1, nullptr, &made), "the extent is null");
  check_refused(hetra_allocate(rt.get(), HETRA_FLOAT, 1, &negative, &made), "hetra_allocate");
  check_refused(hetra_wrap(rt.get(), nullptr, HETRA_FLOAT, 1, &size, nullptr, &made), "null");
  check_refused(hetra_wrap(rt.get(), x.data(), HETRA_FLOAT, 1, &size, nullptr, &made),
                "hetra_wrap");
  check_refused(hetra_slice(buffer, &beyond, &made), "4 to 8 are not among the buffer's 0 to 7");
  check_refused(hetra_slice(buffer, &flat, &made), "has 2 dimensions, but the buffer has 1");
  check_refused(hetra_submit(rt.get(), nullptr, 0, nullptr, nullptr, nullptr), "the code is null");
  check_refused(hetra_submit(rt.get(), &code, 1, nullptr, nullptr, nullptr), "arguments is null");
  check_refused(hetra_submit(rt.get(), &code, -1, nullptr, nullptr, nullptr), "-1 arguments");
  check_refused(hetra_launch(rt.get(), &code, nullptr, 0, nullptr, nullptr, nullptr),
                "the range is null");
  const hetra_argument near_own = hetra_use_near(buffer, HETRA_OUT, &near);
  check_refused(hetra_launch(rt.get(), &code, &beyond, 1, &near_own, nullptr, nullptr),
                "the index 8, where argument 1 has no element");
  check_refused(rt.submit(nullptr, {}), "has no body");
  check_refused(rt.submit(do_nothing, {hetra_use(nullptr, HETRA_IN)}), "buffer is null");
  for (const int mode : {-1, 13, 99})
    check_refused(rt.submit(do_nothing, {hetra_use(buffer, mode)}), "the mode cannot be");
  check_refused(rt.submit(do_nothing, {hetra_use(buffer, HETRA_MAXIMUM)}),
                "complex numbers have no");
  check_refused(rt.submit(do_nothing, {hetra_reduce(buffer, nullptr)}), "the reduction is null");
  check_refused(rt.submit(do_nothing, {hetra_value(nullptr, HETRA_FLOAT)}), "value is null");
  check_refused(rt.submit(do_nothing, {hetra_value(&size, -9)}), "-9 is not a type");
  check_refused(rt.submit(do_nothing, {hetra_use_near(buffer, HETRA_IN, &near)}),
                "only a launch has footprints");
  check_refused(other.submit(do_nothing, {hetra_use(buffer, HETRA_IN)}), "c_runtime.hpp:");
  check_refused(hetra_acquire(rt.get(), buffer, HETRA_SUM, &view), "the mode cannot be");
  check_refused(hetra_acquire_on(rt.get(), buffer, HETRA_IN, 3, &view), "no rank 3");
  check_refused(hetra_distribute(rt.get(), buffer, 2, nullptr), "portions is null");
  check_refused(hetra_get(nullptr), "the future is null");
  hetra_free_buffer(nullptr);
  hetra_release(nullptr);
  CHECK(hetra_rank(nullptr) == -1);
  CHECK(hetra_wait(rt.get()) == HETRA_OK);
}

// v(i, j) takes from u one row down and two columns back, and from w along all of its row i.
int lopsided(const hetra_call* call) {
  for (Index i = call->chunk.lo[0]; i < call->chunk.hi[0]; ++i) {
    for (Index j = call->chunk.lo[1]; j < call->chunk.hi[1]; ++j) {
      element<unsigned>(call, 1, i, j) = 3 * element<unsigned>(call, 0, i + 1, j) +
                                         element<unsigned>(call, 0, i, j - 2) +
                                         element<unsigned>(call, 2, i, j % 2 == 0 ? 0 : 2);
    }
  }
  return 0;
}

int lopsided_on_stream(const hetra_call* call) {
  return CudaDouble::find()->enqueue(
      static_cast<CUstream_st*>(call->queue),
      [own = *call, views = std::vector(call->arguments, call->arguments + 3)]() mutable {
        own.arguments = views.data();
        lopsided(&own);
      });
}

// The arrays' indices start at (-3, 5).
std::vector<unsigned> lopsided_loop(std::vector<std::string> flags, bool by_function = false) {
  constexpr Index n = 150;
  std::array<std::vector<unsigned>, 3> arrays{std::vector(n * n, 1U), std::vector(n * n, 2U),
                                              std::vector(n * 3, 0U)};
  std::iota(arrays[0].begin(), arrays[0].end(), 0U);
  std::iota(arrays[2].begin(), arrays[2].end(), 0U);
  CRuntime rt(std::move(flags));
  std::array<hetra_buffer*, 3> u{};
  for (std::size_t k = 0; k < 3; ++k) {
    REQUIRE(hetra_wrap(rt.get(), arrays[k].data(), HETRA_INT32, 2,
                       std::array<Index, 2>{n, k < 2 ? n : 3}.data(), nullptr, &u[k]) == HETRA_OK);
    hetra_renumber(rt.keep(u[k]), std::array<Index, 2>{-3, k < 2 ? 5 : 0}.data());
    REQUIRE(hetra_distribute(rt.get(), u[k], 0, nullptr) == HETRA_OK);
  }
  hetra_footprint arms{{0, 2}, {1, 0}};
  if (by_function) {
    arms.function = [](const hetra_box* chunk, const void*, hetra_box* touched) {
      *touched = {2, {chunk->lo[0], chunk->lo[1] - 2}, {chunk->hi[0] + 1, chunk->hi[1]}};
    };
  }
  const hetra_footprint own{};
  const hetra_footprint rows{{0, HETRA_ALL}, {0, HETRA_ALL}};
  const hetra_code code{"lopsided", lopsided, lopsided_on_stream};
  const hetra_box range{2, {-3, 7}, {n - 4, n + 5}};
  for (std::size_t step = 0; step < 24; ++step) {
    const std::array arguments{hetra_use_near(u[step % 2], HETRA_IN, &arms),
                               hetra_use_near(u[1 - step % 2], HETRA_OUT, &own),
                               hetra_use_near(u[2], HETRA_IN, &rows)};
    REQUIRE(hetra_launch(rt.get(), &code, &range, 3, arguments.data(), nullptr, nullptr) ==
            HETRA_OK);
  }
  hetra_view view;
  REQUIRE(hetra_acquire(rt.get(), u[0], HETRA_IN, &view) == HETRA_OK);
  const auto* const first = static_cast<unsigned*>(view.data);
  std::vector result(first, first + n * n);
  hetra_release(&view);
  return result;
}

std::vector<unsigned> plain_lopsided_loop() {
  return lopsided_loop(
      {"--hetra-alone", "--hetra-devices=cpu", "--hetra-cpus=1", "--hetra-tiling=off"});
}

TEST_CASE("a loop from C is tiled, shared and checked by its footprints") {
  const std::vector<unsigned> expected = plain_lopsided_loop();
  const TraceFile trace;
  CHECK(lopsided_loop({"--hetra-devices=cpu", "--hetra-tiling=32K",
                       "--hetra-trace=" + trace.path().string()}) == expected);
  CHECK_FALSE(trace.read().events("chain").empty());
  CHECK(lopsided_loop({"--hetra-devices=cpu", "--hetra-check"}) == expected);
  for (const bool by_function : {false, true})
    CHECK(lopsided_loop({"--hetra-simulate=workstation", "--hetra-split=static:1,1,1"},
                        by_function) == expected);
}

TEST_CASE("a loop from C runs on the ranks that own its rows", "[ranks]") {
  CHECK(lopsided_loop({"--hetra-devices=cpu"}) == plain_lopsided_loop());
}

TEST_CASE("a CUDA body from C gets its stream and device memory", "[.cuda_double]") {
  const FreshMachine machine;
  CHECK(lopsided_loop({"--hetra-devices=cpu,cuda", "--hetra-split=static:1,1,1"}) ==
        plain_lopsided_loop());
  CHECK(machine->contexts_made(1) == 1);
}

TEST_CASE("a call of the program's own gives a status for a wrong handle, or one of its choice") {
  CRuntime runtime({"--devices", "cpu"});
  std::vector<double> values(3);
  const hetra_buffer* const x = runtime.wrap(values, HETRA_DOUBLE);
  check_refused(hetra::c::guarded("own", [&] { hetra::c::buffer_of<float>(x, "x"); }),
                "own: x has elements of HETRA_DOUBLE, but this call needs HETRA_FLOAT");
  const hetra::c::Dependant number(runtime.get(), 7);
  CHECK(number.as<int>() == 7);
  check_refused(hetra::c::guarded("own", [&] { number.as<float>(); }), "another type");
  CHECK(hetra::c::guarded("own", [] { return hetra::c::report(HETRA_NO_SOLUTION, "none"); }) ==
        HETRA_NO_SOLUTION);
  CHECK(runtime.stop() == HETRA_OK);
  check_refused(hetra::c::guarded("own", [&] { number.as<int>(); }), "has been stopped");
}

}  // namespace
}  // namespace hetra::test
