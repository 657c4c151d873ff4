#include "kernels/gpu/compatibility.h"

#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <sstream>

namespace tf_unique::gpu {
namespace {

using std::string;
using std::to_string;

struct Gpu {
  unsigned index;  // In the order of the PCI bus, as nvidia-smi lists them.
  std::optional<int> architecture;  // Empty if the GPU does not answer.
  string uuid;
};

struct Driver {
  int version;                           // The newest CUDA that it knows.
  std::optional<std::vector<Gpu>> gpus;  // Empty without NVML.
};

// Never unloaded, as it may leave threads and exit handlers behind.
class DriverLibrary {
 public:
  explicit DriverLibrary(const char* name) : library_(dlopen(name, RTLD_NOW)) {}

  // False for an error, and if the library or the function is missing.
  template <typename... Arguments>
  bool Call(const char* name, Arguments... arguments) const {
    void* function = library_ ? dlsym(library_, name) : nullptr;
    return function != nullptr &&
           reinterpret_cast<int (*)(Arguments...)>(function)(arguments...) == 0;
  }

 private:
  void* const library_;
};

Gpu DescribeGpu(const DriverLibrary& nvml, unsigned index) {
  Gpu gpu{index, std::nullopt, ""};
  void* handle;
  if (!nvml.Call("nvmlDeviceGetHandleByIndex_v2", index, &handle)) return gpu;
  int major, minor;
  if (nvml.Call("nvmlDeviceGetCudaComputeCapability", handle, &major, &minor)) {
    gpu.architecture = 100 * major + 10 * minor;
  }
  char uuid[96];
  if (nvml.Call("nvmlDeviceGetUUID", handle, uuid, unsigned{sizeof(uuid)})) {
    gpu.uuid = uuid;
  }
  return gpu;
}

std::optional<Driver> AskNvml() {
  const DriverLibrary nvml("libnvidia-ml.so.1");
  if (!nvml.Call("nvmlInit_v2")) return std::nullopt;
  std::optional<Driver> driver;
  int version;
  unsigned count;
  if (nvml.Call("nvmlSystemGetCudaDriverVersion", &version) &&
      nvml.Call("nvmlDeviceGetCount_v2", &count)) {
    driver = {version, std::vector<Gpu>()};
    for (unsigned index = 0; index < count; ++index) {
      driver->gpus->push_back(DescribeGpu(nvml, index));
    }
  }
  nvml.Call("nvmlShutdown");
  return driver;
}

// The version is all that CUDA tells before it is started.
std::optional<Driver> AskCuda() {
  int version;
  if (!DriverLibrary("libcuda.so.1").Call("cuDriverGetVersion", &version)) {
    return std::nullopt;
  }
  return Driver{version, std::nullopt};
}

string Version(int cuda) {
  return to_string(cuda / 1000) + "." + to_string(cuda % 1000 / 10);
}

string Capability(int architecture) {
  return to_string(architecture / 100) + "." +
         to_string(architecture / 10 % 10);
}

// True unless CUDA_VISIBLE_DEVICES surely hides the GPU. By default CUDA
// numbers the GPUs in an order of its own, which NVML cannot tell.
bool MayBeVisible(const Gpu& gpu) {
  const char* list = std::getenv("CUDA_VISIBLE_DEVICES");
  if (list == nullptr) return true;
  const char* order = std::getenv("CUDA_DEVICE_ORDER");
  const bool is_in_bus_order =
      order != nullptr && order == string("PCI_BUS_ID");
  std::istringstream entries(list);
  for (string entry; std::getline(entries >> std::ws, entry, ',');) {
    if (entry.rfind("GPU-", 0) == 0) {
      if (gpu.uuid.rfind(entry, 0) == 0) return true;
    } else if (entry.rfind("MIG-", 0) == 0 || !is_in_bus_order ||
               std::strtol(entry.c_str(), nullptr, 10) == long{gpu.index}) {
      return true;
    }
  }
  return false;
}

// Jetson and DRIVE boards.
bool IsTegra(int architecture) {
  const int tegras[] = {530, 620, 720, 870, 1010, 1100};
  return std::count(std::begin(tegras), std::end(tegras), architecture) > 0;
}

// Machine code runs on later GPUs of the same major version, except to and from
// a Tegra. PTX runs on any later GPU, but only a driver as new as the toolkit
// can compile it.
string WhyGpuCannotRun(const CudaBuild& build, int driver, const Gpu& gpu) {
  if (!gpu.architecture) return "";
  const int actual = *gpu.architecture;
  const std::vector<int>& built = build.architectures;
  const auto has_machine_code = [&](int architecture) {
    if (IsTegra(architecture) || IsTegra(actual)) return architecture == actual;
    return architecture / 100 == actual / 100 && architecture <= actual;
  };
  if (std::any_of(built.begin(), built.end(), has_machine_code)) return "";
  const bool has_ptx = *std::max_element(built.begin(), built.end()) <= actual;
  if (has_ptx && driver >= build.toolkit) return "";

  string reason = "GPU " + to_string(gpu.index) + " has compute capability " +
                  Capability(actual) + ", and this build is for";
  for (const int architecture : built) reason += " " + Capability(architecture);
  if (has_ptx) {
    reason += ". A driver for CUDA " + Version(build.toolkit) +
              " could compile it for the GPU, but this one is for " +
              Version(driver) + ". Update the driver, or install";
  } else {
    reason += ". Install";
  }
  return reason + " tf_unique again with " + to_string(actual / 10) +
         " in TF_UNIQUE_CUDA_ARCHS and an nvcc that knows it.";
}

}  // namespace

string WhyGpusCannotRun(const CudaBuild& build) {
  std::optional<Driver> driver = AskNvml();
  if (!driver) driver = AskCuda();
  if (!driver) {
    return "There is no NVIDIA driver: its libcuda.so.1 is missing, or does "
           "not answer.";
  }
  if (driver->version / 1000 < build.toolkit / 1000) {
    return "This build needs a driver for CUDA " +
           to_string(build.toolkit / 1000) + ", and this one is for " +
           Version(driver->version) +
           ". Update it, or install tf_unique again with an older nvcc.";
  }
  if (!driver->gpus) return "";
  const std::vector<Gpu>& gpus = *driver->gpus;
  if (gpus.empty()) return "The NVIDIA driver finds no GPU.";
  // If none is visible now, the program may yet reveal any of them.
  const bool any_visible = std::any_of(gpus.begin(), gpus.end(), MayBeVisible);
  for (const Gpu& gpu : gpus) {
    if (any_visible && !MayBeVisible(gpu)) continue;
    const string reason = WhyGpuCannotRun(build, driver->version, gpu);
    if (reason.empty()) continue;
    if (gpus.size() == 1) return reason;
    return reason +
           " Or hide the GPU before the import, with CUDA_VISIBLE_DEVICES and "
           "CUDA_DEVICE_ORDER=PCI_BUS_ID.";
  }
  return "";
}

}  // namespace tf_unique::gpu
