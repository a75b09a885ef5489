#pragma once

#include "../../tools/bench/measure/temporary_directory.hpp"

namespace hetra::test {

using measure::TemporaryDirectory;

}  // namespace hetra::test
