// Modules and launches.
#include <stdio.h>
#include <string.h>

#include <algorithm>
#include <fstream>

#include "driver.h"

using namespace emulator;

namespace {

// newest_ptx returns ten times the newest version of PTX that the driver compiles.
int newest_ptx() {
  int major = driver_version() / 1000, minor = driver_version() % 1000 / 10;
  if (major == 12 && minor >= 6) minor--;  // CUDA 12.6 brought no new one
  return 10 * (major - 4) + minor;
}

void require_supported(const char* ptx) {
  int major, minor, target;
  const char* at = strstr(ptx, ".version ");
  if (at && sscanf(at, ".version %d.%d", &major, &minor) == 2 && 10 * major + minor > newest_ptx()) {
    throw make_fault(CUDA_ERROR_UNSUPPORTED_PTX_VERSION, "the PTX has version %d.%d, and the driver knows up to %d.%d",
                     major, minor, newest_ptx() / 10, newest_ptx() % 10);
  }
  at = strstr(ptx, ".target ");
  if (at && sscanf(at, ".target sm_%d", &target) == 1 && target > capability()) {
    throw make_fault(CUDA_ERROR_INVALID_PTX, "the PTX is for sm_%d, and the device is sm_%d", target, capability());
  }
}

CUmodule load(const char* ptx) {
  CUctx_st& context = current();
  forbid_in_capture("cuModuleLoadData");
  require_supported(ptx);
  auto module = std::make_shared<CUmod_st>();
  Module& text = load_ptx(ptx);
  for (auto& name : kernel_names(text)) context.functions.insert(&(module->functions[name] = {name, &text, module}));
  context.modules[module.get()] = module;
  return module.get();
}

// write_log fills a log of the compiler, if the options ask for it, and sets its size to what was written.
void write_log(CUjit_option buffer, CUjit_option size, const char* text, unsigned count, const CUjit_option* options,
               void** values) {
  size_t at = std::find(options, options + count, buffer) - options;
  size_t size_at = std::find(options, options + count, size) - options;
  if (at == count || size_at == count) return;
  size_t room = unsigned(reinterpret_cast<uintptr_t>(values[size_at]));
  if (room == 0) return;
  snprintf(static_cast<char*>(values[at]), room, "%s", text);
  values[size_at] = reinterpret_cast<void*>(std::min(strlen(text), room - 1));
}

CUctx_st& owner_of(CUmodule module) {
  require(current().modules.count(module), CUDA_ERROR_INVALID_HANDLE, "the module is not of the current context");
  return current();
}

bool within(Dim d, Dim most) { return d.x && d.y && d.z && d.x <= most.x && d.y <= most.y && d.z <= most.z; }

void fail_if_asked(CUctx_st& context, const std::string& kernel) {
  long long failing = setting("FAIL_LAUNCH", 0);
  if (failing != context.failing_launch) context.failing_launch = failing, context.launched = 0;
  if (++context.launched == failing) {
    throw make_fault(CUDA_ERROR_LAUNCH_FAILED, "%s failed, as SPATIAL_EMULATOR_FAIL_LAUNCH asks", kernel.c_str());
  }
}

const Kernel& kernel_of(const CUfunc_st& function) {
  if (const char* path = getenv("SPATIAL_EMULATOR_PTX")) {
    std::string text;
    std::getline(std::ifstream(path), text, '\0');
    if (text.find(".entry " + function.name + "(") != text.npos)
      return find_kernel(load_ptx(text.c_str()), function.name);
  }
  return find_kernel(*function.ptx, function.name);
}

void log_once(const std::string& kernel) {
  static std::set<std::string> logged;
  const char* path = getenv("SPATIAL_EMULATOR_LOG");
  if (path && logged.insert(kernel).second) std::ofstream(path, std::ios::app) << kernel + "\n";
}

}  // namespace

CUresult cuModuleLoadDataEx(CUmodule* module, const void* image, unsigned count, CUjit_option* options, void** values) {
  return guarded([&] {
    Fault failure;
    try {
      *module = load(static_cast<const char*>(image));
    } catch (const Fault& fault) {
      failure = fault;
    }
    write_log(CU_JIT_INFO_LOG_BUFFER, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES, "", count, options, values);
    write_log(CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, failure.message.c_str(), count, options,
              values);
    if (failure.code) throw failure;
  });
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return cuModuleLoadDataEx(module, image, 0, nullptr, nullptr);
}

CUresult cuModuleUnload(CUmodule module) {
  return guarded([&] {
    CUctx_st& context = owner_of(module);
    forbid_in_capture("cuModuleUnload");
    for (auto& entry : module->functions) context.functions.erase(&entry.second);
    context.modules.erase(module);
  });
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  return guarded([&] {
    owner_of(module);
    auto found = module->functions.find(name);
    if (found == module->functions.end()) throw make_fault(CUDA_ERROR_NOT_FOUND, "%s is not in the PTX", name);
    *function = &found->second;
  });
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                        unsigned block_y, unsigned block_z, unsigned shared_bytes, CUstream handle, void** arguments,
                        void** extra) {
  return guarded([&] {
    CUstream stream = open_stream(handle);
    CUcontext context = stream->context;
    require(context->functions.count(function), CUDA_ERROR_INVALID_HANDLE,
            "the function is not of the current context");
    require(!extra, CUDA_ERROR_NOT_SUPPORTED, "arguments in one buffer are not emulated");
    Dim grid{grid_x, grid_y, grid_z}, block{block_x, block_y, block_z};
    require(within(grid, most_blocks), CUDA_ERROR_INVALID_VALUE, "the grid is empty or too large");
    require(within(block, most_block_size) && block_x * block_y * block_z <= most_threads, CUDA_ERROR_INVALID_VALUE,
            "the block is empty or too large");
    require(shared_bytes <= most_shared_bytes, CUDA_ERROR_INVALID_VALUE, "too much shared memory");
    const Kernel* kernel = &kernel_of(*function);
    auto words = read_arguments(*kernel, block, arguments);
    auto body = [=, name = function->name] {
      fail_if_asked(*context, name);
      run(*kernel, grid, block, words.data());
      log_once(name);
    };
    submit(stream, {Task::launch, 0, body, function->module});
  });
}
