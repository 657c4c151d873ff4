// Which machines a build accepts, as the stand-in driver describes them.

#include "kernels/gpu/compatibility.h"

#include <cstdlib>
#include <iostream>

namespace {

using tf_unique::gpu::CudaBuild;

const CudaBuild kCuda12{12040, {500, 600, 700, 800, 900}};
const CudaBuild kCuda13{13020, {750, 900}};

struct Machine {
  const CudaBuild& build;
  const char* driver;
  const char* gpus;
  const char* reason;  // A part of it, or null if the build can run.
  const char* visible = nullptr;
  const char* order = nullptr;
  const char* nvml = nullptr;
};

const Machine kMachines[] = {
    // Machine code runs on later minor versions, under any driver of its major.
    {kCuda12, "12000", "75,86,89", nullptr},
    {kCuda12, "13000", "90", nullptr},
    {kCuda13, "13000", "75,90", nullptr},
    {kCuda13, "12080", "90",
     "needs a driver for CUDA 13, and this one is for 12.8"},
    // But not on a Tegra.
    {kCuda12, "12040", "87", "with 87 in TF_UNIQUE_CUDA_ARCHS"},
    {{12040, {800, 870}}, "12000", "87", nullptr},
    {{12040, {750, 870}}, "12000", "89", "A driver for CUDA 12.4 could"},
    // PTX runs on later GPUs, under a driver as new as the toolkit.
    {kCuda12, "12080", "100,120", nullptr},
    {kCuda13, "13020", "100", nullptr},
    {kCuda13, "13000", "100", "A driver for CUDA 13.2 could compile it"},
    // Neither runs on an older GPU, or on one between the two.
    {kCuda13, "13020", "70", "capability 7.0, and this build is for 7.5 9.0"},
    {kCuda13, "13020", "80", "with 80 in TF_UNIQUE_CUDA_ARCHS"},
    {kCuda13, "0", "90", "no NVIDIA driver"},
    {kCuda13, "13020", "", "finds no GPU"},
    // A GPU counts unless it is surely hidden.
    {kCuda13, "13020", "90,61", "GPU 1 has"},
    {kCuda13, "13020", "90,61", nullptr, "GPU-0ca"},
    {kCuda13, "13020", "90,61", "GPU 1 has", "GPU-0ca,GPU-1"},
    {kCuda13, "13020", "90,61", nullptr, "0", "PCI_BUS_ID"},
    {kCuda13, "13020", "90,61", "GPU 1 has", "0, 1", "PCI_BUS_ID"},
    {kCuda13, "13020", "90,61", "CUDA_DEVICE_ORDER=PCI_BUS_ID", "0"},
    {kCuda13, "13020", "90,61", "GPU 1 has", ""},
    {kCuda13, "13020", "90", nullptr, ""},
    // A GPU that fails its queries does not speak for the others.
    {kCuda13, "13020", "90,0", nullptr, "0", "PCI_BUS_ID"},
    {kCuda13, "13020", "0,90", nullptr, "GPU-1ca"},
    {kCuda13, "13020", "0,90", nullptr},
    {kCuda13, "13020", "0,61", "GPU 1 has"},
    // Without NVML, CUDA's version is all that is known.
    {kCuda13, "13020", "90", nullptr, nullptr, nullptr, "0"},
    {kCuda13, "12080", "90", "for 12.8", nullptr, nullptr, "0"},
};

void Set(const char* name, const char* value) {
  value != nullptr ? setenv(name, value, /*overwrite=*/1) : unsetenv(name);
}

}  // namespace

int main() {
  int passed = 0, failed = 0;
  for (const Machine& machine : kMachines) {
    Set("STAND_IN_DRIVER", machine.driver);
    Set("STAND_IN_GPUS", machine.gpus);
    Set("CUDA_VISIBLE_DEVICES", machine.visible);
    Set("CUDA_DEVICE_ORDER", machine.order);
    Set("STAND_IN_NVML", machine.nvml);
    const std::string reason = WhyGpusCannotRun(machine.build);
    const bool is_right = machine.reason == nullptr
                              ? reason.empty()
                              : reason.find(machine.reason) != reason.npos;
    if (!is_right) {
      std::cout << "FAILED for machine " << passed + failed << ": " << reason
                << "\n";
    }
    ++(is_right ? passed : failed);
  }
  std::cout << passed << " passed, " << failed << " failed\n";
  return failed > 0;
}
