// Takes the place of libnvidia-ml.so.1. The environment describes the machine:
//
//   STAND_IN_CARDS   compute capabilities, such as "80,90"
//   STAND_IN_DRIVER  the driver's CUDA version, such as 12040; 0 for no driver

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <sstream>
#include <string>
#include <vector>

namespace {

constexpr int kSuccess = 0;
constexpr int kDriverNotLoaded = 9;

const char* Setting(const char* name, const char* otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : otherwise;
}

int Driver() { return std::atoi(Setting("STAND_IN_DRIVER", "99000")); }

std::vector<int> Cards() {
  std::istringstream list(Setting("STAND_IN_CARDS", "990"));
  std::vector<int> cards;
  for (std::string card; std::getline(list, card, ',');) {
    cards.push_back(std::stoi(card));
  }
  return cards;
}

}  // namespace

// A card's handle is its index.
extern "C" {

int nvmlInit_v2() { return Driver() != 0 ? kSuccess : kDriverNotLoaded; }

int nvmlShutdown() { return kSuccess; }

int nvmlSystemGetCudaDriverVersion(int* version) {
  *version = Driver();
  return kSuccess;
}

int nvmlDeviceGetCount_v2(unsigned* count) {
  *count = Cards().size();
  return kSuccess;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, uintptr_t* card) {
  *card = index;
  return kSuccess;
}

int nvmlDeviceGetCudaComputeCapability(uintptr_t card, int* major, int* minor) {
  *major = Cards().at(card) / 10;
  *minor = Cards().at(card) % 10;
  return kSuccess;
}

int nvmlDeviceGetUUID(uintptr_t card, char* uuid, unsigned size) {
  std::snprintf(uuid, size, "GPU-%dcafe", static_cast<int>(card));
  return kSuccess;
}
}
