// Smith-Waterman as a wavefront of tiles. No order is written down: it follows from the boxes.
#include <hetra/hetra.hpp>

#include <algorithm>
#include <cstdio>
#include <random>
#include <string>
#include <vector>

using hetra::Box, hetra::Index, hetra::in, hetra::out;

int score(char a, char b, int diagonal, int up, int left) {
  return std::max({0, diagonal + (a == b ? 2 : -1), up - 2, left - 2});
}

// One row at a time, to check against.
int serial_best(const std::string& a, const std::string& b) {
  std::vector<int> above(b.size() + 1);
  std::vector<int> row(b.size() + 1);
  int best = 0;
  for (const char letter : a) {
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = score(letter, b[j - 1], above[j - 1], above[j], row[j - 1]);
      best = std::max(best, row[j]);
    }
    std::swap(above, row);
  }
  return best;
}

int main(int argc, char** argv) {
  constexpr Index rows = 2000;
  constexpr Index columns = 1500;
  constexpr Index tile = 128;  // enough cells to repay the cost of a task
  std::mt19937 random{1};
  std::string a(rows, ' ');
  std::string b(columns, ' ');
  for (char& letter : a) letter = "ACGT"[random() % 4];
  for (char& letter : b) letter = "ACGT"[random() % 4];
  std::vector<int> cells((rows + 1) * (columns + 1));  // row 0 and column 0 stay zero
  int best = 0;

  hetra::Runtime rt{hetra::Config::from_args(argc, argv)};
  const auto table = rt.wrap(cells, hetra::Extent{rows + 1, columns + 1});
  const auto highest = hetra::reduce(rt.wrap(&best, 1), hetra::maximum);
  for (Index top = 0; top < rows; top += tile) {
    for (Index left = 0; left < columns; left += tile) {
      // A slice counts from 0, so row 0 and column 0 of `h` are the neighbours' edges. Nothing
      // writes the sequences, so they need no access.
      const auto fill = [&a, &b, top, left](auto h, auto own, auto found) {
        int here = 0;
        for (Index i = 0; i < own.extent(0); ++i) {
          for (Index j = 0; j < own.extent(1); ++j) {
            own(i, j) = score(a[top + i], b[left + j], h(i, j), h(i, j + 1), h(i + 1, j));
            here = std::max(here, own(i, j));
          }
        }
        found[0] = std::max(found[0], here);
      };
      const Index bottom = std::min(top + tile, rows) + 1;
      const Index right = std::min(left + tile, columns) + 1;
      // One `inout` of the larger box would also wait for the tile above and to the right.
      rt.submit("tile", fill, in(table.slice(Box<2>{{top, left}, {bottom, right}})),
                out(table.slice(Box<2>{{top + 1, left + 1}, {bottom, right}})), highest);
    }
  }
  rt.wait();

  std::printf("the best local alignment scores %d\n", best);
  return best == serial_best(a, b) ? 0 : 1;
}
