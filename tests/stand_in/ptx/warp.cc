#include "tests/stand_in/ptx/warp.h"

#include "tests/stand_in/ptx/fault.h"

namespace stand_in {
namespace {

// What a shuffle gets from a lane that takes no part.
constexpr uint64_t kUndefined = 0xDEADBEEF;

LaneMask MembersOf(Warp& warp, int lane) {
  return warp[warp.next(lane).operands.back()][lane];
}

void Shuffle(Warp& warp, int lane, const Register& values) {
  const Instruction& instruction = warp.next(lane);
  const int amount = warp[instruction.operands[2]][lane] % kLanes;
  const uint32_t limits = warp[instruction.operands[3]][lane];
  const int segment_mask = (limits >> 8) % kLanes;
  const int segment = lane & segment_mask;
  const int limit = segment | (limits % kLanes & ~segment_mask);
  const Opcode opcode = instruction.opcode;
  const int source = opcode == Opcode::kShuffleUp     ? lane - amount
                     : opcode == Opcode::kShuffleDown ? lane + amount
                     : opcode == Opcode::kShuffleXor
                         ? lane ^ amount
                         : segment | (amount & ~segment_mask);
  const bool exists =
      opcode == Opcode::kShuffleUp ? source >= limit : source <= limit;
  warp[instruction.operands[0]][lane] = values[exists ? source : lane];
  if (instruction.flag != kNoOperand) warp[instruction.flag][lane] = exists;
}

void Meet(Warp& warp, LaneMask lanes, Opcode opcode) {
  if (opcode == Opcode::kSyncWarp) return;
  Register values;
  values.fill(kUndefined);
  LaneMask votes = 0;
  ForEachLane(lanes, [&](int lane) {
    values[lane] = warp[warp.next(lane).operands[1]][lane];
    votes |= LaneMask{values[lane] != 0} << lane;
  });
  ForEachLane(lanes, [&](int lane) {
    uint64_t& result = warp[warp.next(lane).operands[0]][lane];
    if (opcode == Opcode::kVoteBallot) {
      result = votes;
    } else if (opcode == Opcode::kVoteAll) {
      result = votes == lanes;
    } else if (opcode == Opcode::kVoteAny) {
      result = votes != 0;
    } else {
      Shuffle(warp, lane, values);
    }
  });
}

}  // namespace

void ReleaseMeetings(Warp& warp) {
  for (LaneMask unseen = warp.at_meeting; unseen != 0;) {
    const int first = __builtin_ctz(unseen);
    const LaneMask members = MembersOf(warp, first);
    if ((members >> first & 1) == 0)
      throw Fault("a lane is not in its own mask");
    const Opcode opcode = warp.next(first).opcode;
    LaneMask present = 0;
    ForEachLane(unseen, [&](int lane) {
      if (warp.next(lane).opcode == opcode &&
          MembersOf(warp, lane) == members) {
        present |= LaneMask{1} << lane;
      }
    });
    unseen &= ~present;
    if (present & ~members) throw Fault("a lane is not in its own mask");
    if (present != (members & warp.live)) continue;
    Meet(warp, present, opcode);
    ForEachLane(present, [&](int lane) { ++warp.pc[lane]; });
    warp.at_meeting &= ~present;
  }
}

void ReleaseBarrier(Block& block) {
  for (const Warp& warp : block.warps) {
    if (warp.at_barrier != warp.live) return;
  }
  const Instruction* barrier = nullptr;
  bool all = true, any = false;
  for (Warp& warp : block.warps) {
    ForEachLane(warp.live, [&](int lane) {
      if (barrier != nullptr && barrier != &warp.next(lane)) {
        throw Fault("deadlock: threads wait at different barriers");
      }
      barrier = &warp.next(lane);
      const bool vote = warp[barrier->operands.back()][lane];
      all &= vote;
      any |= vote;
    });
  }
  for (Warp& warp : block.warps) {
    ForEachLane(warp.live, [&](int lane) {
      ++warp.pc[lane];
      if (barrier->opcode == Opcode::kBarrier) return;
      warp[barrier->operands[0]][lane] =
          barrier->opcode == Opcode::kBarrierAnd ? all : any;
    });
    warp.at_barrier = 0;
  }
}

}  // namespace stand_in
