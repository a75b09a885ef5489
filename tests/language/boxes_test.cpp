// Launches over lists of boxes and of buffers.
#include "language/settings.hpp"

namespace hetra::test {
namespace {

constexpr Kernel number_cells{
    "number", [](auto i, auto j, auto salt, auto a) { a(i, j) = (7 * i + j + salt) % 11; }};
constexpr Kernel relax_cells{
    "relax", [](auto i, auto j, auto weights, auto a, auto b, auto total, auto counts) {
      b(i, j) = weights[0] * a(i - 1, j) + a(i, j + 1) + a.extent(1);
      total[0] += b(i, j);
      counts[k::cast<int>(a(i, j))] += 1;
    }};

// With `as_list` false, each box is launched by itself.
std::vector<double> relax_boxes(Runtime& rt, bool as_list) {
  std::vector<Buffer<double, 2>> from;
  std::vector<Buffer<double, 2>> to;
  std::vector<Box<2>> wholes;
  std::vector<Box<2>> interiors;
  std::vector<int> salts;
  for (int box = 0; box < 75; ++box) {
    const Extent extent{2 + box % 7, box == 9 ? 400 : 3 + box % 5};
    from.push_back(rt.buffer<double>(extent));
    to.push_back(rt.buffer<double>(extent));
    wholes.push_back({{}, extent});
    interiors.push_back({{1, 1}, {extent[0] - 1, extent[1] - 1}});  // some are empty
    salts.push_back(box);
    if (rt.ranks() > 1) rt.distribute(to.back(), Ownership<2>{{wholes.back(), box % rt.ranks()}});
  }
  const auto weights = buffer_of<double>(rt, {3});
  const auto total = buffer_of<double>(rt, {0.5});
  const auto counts = rt.buffer<int>(11);
  if (as_list) {
    rt.parallel_for(per_box(wholes), number_cells, per_box(salts), out(from));
    rt.parallel_for(per_box(wholes), number_cells, 1, out(to));
    rt.parallel_for(per_box(interiors), relax_cells, in(weights), in(from), out(to),
                    reduce(total, plus), reduce(counts, plus));
  }
  for (std::size_t box = 0; !as_list && box < from.size(); ++box) {
    rt.parallel_for(wholes[box], number_cells, salts[box], out(from[box]));
    rt.parallel_for(wholes[box], number_cells, 1, out(to[box]));
    rt.parallel_for(interiors[box], relax_cells, in(weights), in(from[box]), out(to[box]),
                    reduce(total, plus), reduce(counts, plus));
  }
  std::vector<double> seen = values_of(rt, total);
  std::ranges::copy(values_of(rt, counts), std::back_inserter(seen));
  for (const auto& grid : to) std::ranges::copy(rt.host_view(in(grid)), std::back_inserter(seen));
  return seen;
}

std::vector<double> relaxed_one_by_one() {
  Runtime rt({.devices = "cpu"});
  return relax_boxes(rt, false);
}

TEST_CASE("boxes that share a launch give what they give one by one", "[everywhere]") {
  const std::vector<double> expected = relaxed_one_by_one();
  in_every_setting(Passes::every, [&](Runtime& rt) { CHECK((relax_boxes(rt, true) == expected)); });
}

TEST_CASE("boxes run on the ranks that own them") {
  const std::vector<double> expected = relaxed_one_by_one();
  for (const std::string& result : on_ranks({.ranks = 3}, [&](Runtime& rt) {
         return relax_boxes(rt, true) == expected ? "right" : "wrong";
       }))
    CHECK(result == "right");
}

TEST_CASE("boxes that depend on each other keep their order", "[everywhere]") {
  constexpr Kernel next{"next", [](auto i, auto from, auto to) { to[i] = 2 * from[i] + 1; }};
  in_every_setting(Passes::usual, [&](Runtime& rt) {
    const auto x = buffer_of(rt, std::vector<int>(24));
    std::vector<Buffer<int>> from;
    std::vector<Buffer<int>> to;
    // Three chains of three links, side by side in one buffer.
    for (Index first = 0; first < 18; first += 2) {
      from.push_back(x.slice(first, first + 2));
      to.push_back(x.slice(first + 6, first + 8));
    }
    rt.parallel_for(per_box(std::vector(9, Box<1>{0, 2})), next, in(from), out(to));
    CHECK(values_of(rt, x.slice(11, 24)) == std::vector{1, 3, 3, 3, 3, 3, 3, 7, 7, 7, 7, 7, 7});
  });
}

constexpr Kernel increment{"increment", [](auto i, auto y) { y[i] += 1; }};

TEST_CASE("an accelerator gets one launch for 64 small boxes") {
  Runtime rt({.devices = "cuda:0", .simulate = "node"});
  std::vector<Buffer<int>> lists(100);
  for (Buffer<int>& list : lists) list = rt.buffer<int>(8);
  rt.parallel_for(per_box(std::vector(100, Box<1>{0, 8})), increment, inout(lists));
  rt.wait();
  CHECK(rt.usage()[0].chunks == 2);
}

TEST_CASE("a box that is larger than a device's memory is cut", "[everywhere]") {
  for (Config config : configs_under_test()) {
    config.device_memory = 65'536;
    Runtime rt(config);
    const std::vector<double> zeros(20'000);
    const std::vector lists{buffer_of(rt, zeros), buffer_of(rt, zeros)};
    rt.parallel_for(per_box(std::vector(2, Box<1>{0, 20'000})), increment, inout(lists));
    for (const auto& list : lists) CHECK(std::ranges::count(values_of(rt, list), 1.0) == 20'000);
  }
}

TEST_CASE("a wrong list is refused") {
  constexpr Kernel one{"one", [](auto i, auto y) { y[i] = 1; }};
  Runtime rt({.devices = "cpu"});
  const std::vector lists{buffer_of<int>(rt, {0, 0}), buffer_of<int>(rt, {0})};
  CHECK_THROWS_WITH(rt.parallel_for(per_box(std::vector(3, Box<1>{0, 1})), one, out(lists)),
                    contains("3 boxes, but argument 1 is a list of 2"));
  CHECK(values_of(rt, lists[0]) == std::vector{0, 0});
  CHECK_THROWS_WITH(rt.parallel_for(per_box(std::vector(2, Box<1>{0, 2})), one, out(lists)),
                    contains("box 1: ") && contains("its extent is 1"));
}

}  // namespace
}  // namespace hetra::test
