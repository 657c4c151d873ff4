#include "kernels/gpu/cards.h"

#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <sstream>
#include <stdexcept>

namespace tf_unique::gpu {
namespace {

using std::string;
using std::to_string;

struct Card {
  unsigned index;  // In the order of the PCI bus, as nvidia-smi lists them.
  int architecture;
  string uuid;
};

// Throws std::runtime_error with a sentence for the user.
class Nvml {
 public:
  // Never unloaded, as NVML may leave threads and exit handlers behind.
  Nvml() : library_(dlopen("libnvidia-ml.so.1", RTLD_NOW)) {
    if (library_ == nullptr) {
      throw std::runtime_error(
          "There is no NVIDIA driver: its libnvidia-ml.so.1 cannot be loaded.");
    }
    Call("nvmlInit_v2");
  }
  ~Nvml() { Try("nvmlShutdown"); }

  // The newest CUDA that the driver knows.
  int DriverVersion() const {
    int version;
    Call("nvmlSystemGetCudaDriverVersion", &version);
    return version;
  }

  // Leaves out a card that is closed to this process, as CUDA does.
  std::vector<Card> Cards() const {
    unsigned count;
    Call("nvmlDeviceGetCount_v2", &count);
    std::vector<Card> cards;
    for (unsigned index = 0; index < count; ++index) {
      void* card;
      if (Try("nvmlDeviceGetHandleByIndex_v2", index, &card) != 0) continue;
      int major, minor;
      Call("nvmlDeviceGetCudaComputeCapability", card, &major, &minor);
      char uuid[96];
      Call("nvmlDeviceGetUUID", card, uuid, unsigned{sizeof(uuid)});
      cards.push_back({index, 100 * major + 10 * minor, uuid});
    }
    return cards;
  }

 private:
  // Returns NVML's status, which is 0 for success.
  template <typename... Arguments>
  int Try(const char* name, Arguments... arguments) const {
    void* function = dlsym(library_, name);
    if (function == nullptr) return -1;
    return reinterpret_cast<int (*)(Arguments...)>(function)(arguments...);
  }

  template <typename... Arguments>
  void Call(const char* name, Arguments... arguments) const {
    if (const int status = Try(name, arguments...)) {
      throw std::runtime_error(
          "The NVIDIA driver does not answer: " + string(name) +
          " fails with error " + to_string(status) + ". Try nvidia-smi.");
    }
  }

  void* const library_;
};

string Version(int cuda) {
  return to_string(cuda / 1000) + "." + to_string(cuda % 1000 / 10);
}

string Capability(int architecture) {
  return to_string(architecture / 100) + "." +
         to_string(architecture / 10 % 10);
}

// True unless CUDA_VISIBLE_DEVICES surely hides the card. By default CUDA
// numbers the cards in an order of its own, which NVML cannot tell.
bool MayBeVisible(const Card& card) {
  const char* list = std::getenv("CUDA_VISIBLE_DEVICES");
  if (list == nullptr) return true;
  const char* order = std::getenv("CUDA_DEVICE_ORDER");
  const bool is_in_bus_order =
      order != nullptr && order == string("PCI_BUS_ID");
  std::istringstream entries(list);
  for (string entry; std::getline(entries >> std::ws, entry, ',');) {
    if (entry.rfind("GPU-", 0) == 0) {
      if (card.uuid.rfind(entry, 0) == 0) return true;
    } else if (entry.rfind("MIG-", 0) == 0 || !is_in_bus_order ||
               std::strtol(entry.c_str(), nullptr, 10) == long{card.index}) {
      return true;
    }
  }
  return false;
}

// Machine code runs on later cards of the same major version. PTX runs on any
// later card, but only a driver as new as the toolkit can compile it.
string WhyCardCannotRun(const CudaBuild& build, int driver, const Card& card) {
  const std::vector<int>& built = build.architectures;
  const auto has_machine_code = [&](int architecture) {
    return architecture / 100 == card.architecture / 100 &&
           architecture <= card.architecture;
  };
  if (std::any_of(built.begin(), built.end(), has_machine_code)) return "";
  const bool has_ptx =
      *std::max_element(built.begin(), built.end()) <= card.architecture;
  if (has_ptx && driver >= build.toolkit) return "";

  string reason = "Card " + to_string(card.index) + " has compute capability " +
                  Capability(card.architecture) + ", and this build is for";
  for (const int architecture : built) reason += " " + Capability(architecture);
  if (has_ptx) {
    reason += ". A driver for CUDA " + Version(build.toolkit) +
              " could compile it for the card, but this one is for " +
              Version(driver) + ". Update the driver, or install";
  } else {
    reason += ". Install";
  }
  return reason + " tf_unique again with " + to_string(card.architecture / 10) +
         " in TF_UNIQUE_CUDA_ARCHS and an nvcc that knows it.";
}

string WhyNot(const CudaBuild& build, const Nvml& nvml) {
  const int driver = nvml.DriverVersion();
  if (driver / 1000 < build.toolkit / 1000) {
    return "This build needs a driver for CUDA " +
           to_string(build.toolkit / 1000) + ", and this one is for " +
           Version(driver) +
           ". Update it, or install tf_unique again with an older nvcc.";
  }
  std::vector<Card> cards = nvml.Cards();
  if (cards.empty()) return "The NVIDIA driver finds no GPU.";
  // If none is visible now, the program may yet reveal any of them.
  const bool any_visible =
      std::any_of(cards.begin(), cards.end(), MayBeVisible);
  for (const Card& card : cards) {
    if (any_visible && !MayBeVisible(card)) continue;
    const string reason = WhyCardCannotRun(build, driver, card);
    if (reason.empty()) continue;
    if (cards.size() == 1) return reason;
    return reason +
           " Or hide the card before the import, with CUDA_VISIBLE_DEVICES and "
           "CUDA_DEVICE_ORDER=PCI_BUS_ID.";
  }
  return "";
}

}  // namespace

string WhyCardsCannotRun(const CudaBuild& build) {
  try {
    return WhyNot(build, Nvml());
  } catch (const std::runtime_error& error) {
    return error.what();
  }
}

}  // namespace tf_unique::gpu
