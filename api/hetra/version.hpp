// The release of these headers. CMake reads it from here.
#pragma once

#define HETRA_VERSION_MAJOR 1
#define HETRA_VERSION_MINOR 1
#define HETRA_VERSION_PATCH 0
