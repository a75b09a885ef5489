// The driver's calls for modules and launches. It reads what NVRTC really produced.
#include <elf.h>

#include <cstring>

#include "machine.hpp"

using namespace hetra::test::cuda;

namespace {

struct Function {
  std::string name;
  std::vector<std::size_t> parameter_sizes;
};

struct Module : Object {
  bool is_ptx = false;
  int architecture = 0;
  std::deque<Function> functions;
};

template <class T>
T read(const char* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

// A .nv.info section is a list of attributes: a format, a kind, and a value or a payload's size.
// `cuobjdump --dump-elf` prints them, and calls a parameter's EIATTR_KPARAM_INFO.
std::vector<std::size_t> parameters_in(std::string_view info) {
  constexpr char with_payload = 4;
  constexpr char parameter = 0x17;
  std::vector<std::size_t> sizes;
  while (!info.empty()) {
    if (info[1] == parameter) {
      const std::size_t ordinal = read<std::uint16_t>(&info[8]);
      if (ordinal >= sizes.size()) sizes.resize(ordinal + 1);
      sizes[ordinal] = read<std::uint32_t>(&info[12]) >> 18;
    }
    info.remove_prefix(4 + (info[0] == with_payload ? read<std::uint16_t>(&info[2]) : 0));
  }
  return sizes;
}

void read_cubin(const char* image, Module& module) {
  const auto header = read<Elf64_Ehdr>(image);
  const unsigned shift = header.e_ident[EI_ABIVERSION] >= 8 ? 8 : 0;
  module.architecture = static_cast<int>(header.e_flags >> shift & 0xff);
  const auto section = [&](std::size_t index) {
    return read<Elf64_Shdr>(image + header.e_shoff + index * header.e_shentsize);
  };
  constexpr std::string_view prefix = ".nv.info.";
  for (std::size_t i = 0; i < header.e_shnum; ++i) {
    const std::string name = image + section(header.e_shstrndx).sh_offset + section(i).sh_name;
    if (!name.starts_with(prefix)) continue;
    module.functions.push_back({name.substr(prefix.size()),
                                parameters_in({image + section(i).sh_offset, section(i).sh_size})});
  }
}

// Reads ".entry NAME(.param .u64 A, .param .align 8 .b8 B[16])".
void read_ptx(const std::string& text, Module& module) {
  const auto target = text.find(".target sm_");
  const auto entry = text.find(".entry ");
  if (target == std::string::npos || entry == std::string::npos)
    throw Refusal{CUDA_ERROR_INVALID_IMAGE};
  module.is_ptx = true;
  module.architecture = std::stoi(text.substr(target + std::strlen(".target sm_")));

  const auto name = entry + std::strlen(".entry ");
  Function function{text.substr(name, text.find('(', name) - name)};
  const auto end = text.find(')', name);
  for (auto at = text.find(".param", name); at < end; at = text.find(".param", at + 1)) {
    const std::string line = text.substr(at, text.find_first_of(",)", at) - at);
    const auto array = line.find('[');
    function.parameter_sizes.push_back(
        array != std::string::npos ? std::stoul(line.substr(array + 1))
                                   : std::stoul(line.substr(line.find_first_of("1368"))) / 8);
  }
  module.functions.push_back(function);
}

std::pair<const Module*, const Function*> find_function(CUfunction handle) {
  for (const auto& [address, object] : machine().objects) {
    const auto* module = dynamic_cast<const Module*>(object.get());
    if (module == nullptr || module->context != machine().current()) continue;
    for (const Function& function : module->functions) {
      if (&function == reinterpret_cast<const Function*>(handle)) return {module, &function};
    }
  }
  return {};
}

}  // namespace

CUresult cuModuleLoadData(CUmodule* handle, const void* image) {
  return machine().call(__func__, Needs::working_context, [&] {
    const auto* bytes = static_cast<const char*>(image);
    Module parsed;
    if (std::strncmp(bytes, ELFMAG, SELFMAG) == 0) {
      read_cubin(bytes, parsed);
    } else {
      read_ptx(bytes, parsed);
    }
    const int card = machine().settings.architecture;
    if (parsed.architecture > card || (!parsed.is_ptx && parsed.architecture / 10 != card / 10)) {
      throw Refusal{CUDA_ERROR_NO_BINARY_FOR_GPU};
    }
    const auto module = machine().make<Module>();
    module->is_ptx = parsed.is_ptx;
    module->functions = parsed.functions;
    *handle = reinterpret_cast<CUmodule>(module.get());
  });
}

CUresult cuModuleUnload(CUmodule module) {
  return machine().call(__func__, Needs::context,
                        [&] { machine().objects.erase(machine().get<Module>(module).get()); });
}

CUresult cuModuleGetFunction(CUfunction* handle, CUmodule module, const char* name) {
  return machine().call(__func__, Needs::working_context, [&] {
    for (Function& function : machine().get<Module>(module)->functions) {
      if (function.name != name) continue;
      *handle = reinterpret_cast<CUfunction>(&function);
      return;
    }
    throw Refusal{CUDA_ERROR_NOT_FOUND};
  });
}

CUresult cuLaunchKernel(CUfunction handle, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z,
                        unsigned /*shared_bytes*/, CUstream stream, void** parameters,
                        void** extra) {
  return machine().call(__func__, Needs::working_context, [&] {
    Machine& m = machine();
    const auto [module, function] = find_function(handle);
    m.require(function != nullptr, "the function is loaded in the current context");
    m.require(extra == nullptr, "parameters are passed one way");
    m.require(grid_x > 0 && grid_y > 0 && grid_z > 0 && grid_x < 1U << 31 && grid_y < 1U << 16 &&
                  grid_z < 1U << 16,
              "the grid is within the limits");
    const std::size_t threads = std::size_t{block_x} * block_y * block_z;
    m.require(threads > 0 && threads <= 1024 && block_z <= 64, "the block is within the limits");

    Machine::KernelLaunch launch{m.current()->gpu,
                                 function->name,
                                 module->is_ptx,
                                 {grid_x, grid_y, grid_z},
                                 {block_x, block_y, block_z}};
    Allocations uses;
    for (std::size_t i = 0; const std::size_t size : function->parameter_sizes) {
      const auto* value = static_cast<const std::byte*>(parameters[i++]);
      launch.parameters.emplace_back(value, value + size);
      if (size != sizeof(CUdeviceptr)) continue;
      const auto used = m.allocation_at(read<CUdeviceptr>(reinterpret_cast<const char*>(value)), 1);
      if (!used) continue;
      m.require(used->context == m.current(), "a kernel is given its own GPU's memory");
      uses.push_back(used);
    }
    m.push(stream, {[] {}, true, uses});
    m.launched.push_back(launch);
  });
}
