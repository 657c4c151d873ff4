#include <algorithm>
#include <type_traits>
#include <utility>
#include <vector>

#include "kernels/core/reducers.h"
#include "kernels/cpu/members/long_sums.h"
#include "kernels/cpu/members/members.h"
#include "kernels/cpu/members/share_members.h"
#include "kernels/cpu/outputs/outputs.h"
#include "kernels/cpu/runtime/columns.h"
#include "kernels/cpu/runtime/parallel.h"
#include "kernels/cpu/runtime/read_ahead.h"
#include "kernels/cpu/runtime/standard_floats.h"

namespace tf_unique::cpu {
namespace {

template <typename Real>
struct GatheredSum : Sum<Real> {
  const int32_t* rows;
  const Real* weights;
};

// These two return where a member's row starts, and a function that reads it.

template <typename Reducer>
auto RowOf(const Reducer& reducer, int64_t position, int64_t width) {
  const int64_t start = position * width;
  return std::pair(start,
                   [=](int64_t column) { return reducer[start + column]; });
}

template <typename Real>
auto RowOf(const GatheredSum<Real>& sum, int64_t position, int64_t width) {
  const int64_t start = sum.rows[position] * width;
  const Real weight = sum.weights ? sum.weights[position] : 1;
  return std::pair(start, [row = sum.data + start, weight](int64_t column) {
    return weight * row[column];
  });
}

template <typename Reducer>
auto OnlyColumn(const Reducer& reducer, int64_t position) {
  return RowOf(reducer, position, 1).second(0);
}

template <typename Reducer>
class Reduce {
 public:
  using Total = typename Reducer::Total;
  using Result = typename Reducer::Result;

  Reduce(const Context& context, const Grouping& grouping, Reducer reducer,
         int64_t width, void* reduced)
      : row_bytes_(width * sizeof(Total)),
        context_(ContextForRows(context, grouping.keys + grouping.groups,
                                row_bytes_)),
        grouping_(grouping),
        ids_(context, grouping),
        reducer_(reducer),
        width_(width),
        reduced_(static_cast<Result*>(reduced)) {}

  void Run() const {
    if (width_ == 0) return;
    AdviseHugePages(reduced_, grouping_.groups * width_ * sizeof(Result));
    std::vector<Task> tasks;
    int64_t scratch_size = 0;
    const auto shares =
        DivideIds(context_, grouping_, row_bytes_, /*may_split=*/true);
    const ShareMembers members(context_, ids_.data(), grouping_.keys, shares);
    for (int number = 0; number < static_cast<int>(shares.size()); ++number) {
      const Share share = shares[number];
      for (int piece = 0; piece < share.pieces; ++piece) {
        tasks.push_back({share, number, piece, scratch_size});
        if (!WorksInPlace(share)) scratch_size += Stride(share);
      }
    }
    // The short tasks come last, where they even out the threads.
    std::stable_partition(tasks.begin(), tasks.end(), [](const Task& task) {
      return task.share.pieces == 1;
    });
    const auto scratch = context_.Allocate<Total>(scratch_size);
    const auto long_ids = LongSums<Total>::FindIds(context_.tuning, grouping_);
    ForEachTask(context_, tasks.size(), [&](int64_t task, int) {
      Perform(tasks[task], members, long_ids,
              scratch.data() + tasks[task].scratch_offset);
    });
    for (const Task& task : tasks) {
      if (task.share.pieces > 1 && task.piece == 0) {
        JoinPieces(task.share, scratch.data() + task.scratch_offset);
      }
    }
  }

 private:
  static constexpr int kPerVector = 32 / sizeof(Total);

  struct Task {
    Share share;
    int share_number;
    int piece;
    int64_t scratch_offset;
  };

  static bool WorksInPlace(Share share) {
    return sizeof(Total) == sizeof(Result) && share.pieces == 1;
  }

  // The gap keeps two tasks out of one cache line.
  int64_t Stride(Share share) const {
    return share.ids() * width_ + 128 / sizeof(Total);
  }

  void Perform(const Task& task, const ShareMembers& members,
               const std::vector<int32_t>& long_ids, Total* scratch) const {
    const StandardFloats floats;
    const Share share = task.share;
    Total* totals =
        WorksInPlace(share)
            ? reinterpret_cast<Total*>(reduced_ + share.low * width_)
            : scratch;
    std::fill_n(totals, share.ids() * width_, Total{});
    const int64_t begin = grouping_.keys * task.piece / share.pieces;
    const int64_t end = grouping_.keys * (task.piece + 1) / share.pieces;
    const LongSums<Total> long_sums(context_, long_ids, share, width_, totals);
    Vectorized(context_.tuning, [&] {
      if (width_ == 1 && share.ids() == grouping_.groups)
        return AddColumn(begin, end, totals, long_sums);
      members.ForEachBlock(task.share_number, begin, end,
                           [&](const Member* block, int64_t count) {
                             Add(block, count, share.low, totals, long_sums);
                           });
    });
    long_sums.MoveAllBack();
    if (share.pieces == 1 && reducer_.needs_finish()) {
      Finish(share.low, share.high, totals);
    }
  }

  void AddColumn(int64_t begin, int64_t end, Total* totals,
                 const LongSums<Total>& long_sums) const {
    context_.tuning.paths.Note(Path::kOneColumn);
    constexpr int kStep = 16;
    const Reducer reducer = reducer_;
    const int32_t* idx = ids_.data();
    const uint32_t groups = grouping_.groups;
    for (int64_t start = begin; start < end; start += kStep) {
      const int64_t stop = std::min(start + kStep, end);
      const uint32_t id = idx[start];
      if (stop - start == kStep && id < groups && IsRun<kStep>(idx + start) &&
          long_sums.HasRoom(id, kStep)) {
        // In a register, each addition need not wait for the last one's store.
        Total total = totals[id];
        for (int j = 0; j < kStep; ++j)
          total = Reducer::Join(total, OnlyColumn(reducer, start + j));
        totals[id] = total;
        long_sums.Added(id, kStep);
        continue;
      }
      for (int64_t i = start; i < stop; ++i) {
        const uint32_t id = idx[i];
        if (id >= groups) continue;
        totals[id] = Reducer::Join(totals[id], OnlyColumn(reducer, i));
        long_sums.Added(id);
      }
    }
  }

  // `totals` starts with the row of the id `low`.
  void Add(const Member* members, int64_t count, int64_t low, Total* totals,
           const LongSums<Total>& long_sums) const {
    const Reducer reducer = reducer_;
    const int64_t width = width_;
    if (width == 1) {
      for (int64_t i = 0; i < count; ++i) {
        const int64_t row = members[i].id - low;
        totals[row] = Reducer::Join(totals[row],
                                    OnlyColumn(reducer, members[i].position));
        long_sums.Added(row);
      }
    } else if constexpr (!std::is_same_v<Reducer, MemberPicker>) {
      // Beyond this, the processor's own prefetcher takes over.
      const int64_t fetched = std::min<int64_t>(width, 256 / sizeof(Total));
      for (int64_t i = 0; i < count; ++i) {
        const Member member = members[i],
                     soon = members[i + ShareMembers::kAhead];
        const auto* upcoming =
            reducer.data + RowOf(reducer, soon.position, width).first;
        for (int64_t column = 0; column < fetched; column += 2 * kPerVector) {
          // That id may be out of range.
          ReadAhead(totals,
                    (uint64_t(soon.id - low) * width + column) * sizeof(Total));
          PrefetchFar(upcoming + column);
        }
        // A row may end in one more cache line.
        PrefetchFar(upcoming + fetched - 1);
        Total* row = totals + (member.id - low) * width;
        const auto read = RowOf(reducer, member.position, width).second;
        ForEachColumn<kPerVector>(width, [&](int64_t column) {
          row[column] = Reducer::Join(row[column], read(column));
        });
        long_sums.Added(member.id - low);
      }
    }
  }

  // Writes the results of the ids [low, high), whose totals may lie there.
  void Finish(int64_t low, int64_t high, const Total* totals) const {
    Vectorized(context_.tuning, [=, reducer = reducer_, width = width_,
                                 count = grouping_.count,
                                 results = reduced_ + low * width_] {
      for (int64_t row = 0; width == 1 && row < high - low; ++row) {
        results[row] = reducer.Finish(totals[row], count.Get(low + row));
      }
      for (int64_t row = 0; width > 1 && row < high - low; ++row) {
        const int32_t members = count.Get(low + row);
        ForEachColumn<kPerVector>(width, [&](int64_t column) {
          const int64_t i = row * width + column;
          results[i] = reducer.Finish(totals[i], members);
        });
      }
    });
  }

  void JoinPieces(Share share, Total* totals) const {
    const int64_t stride = Stride(share), width = width_;
    const int64_t ids_per_task = DivideUp(context_.tuning.task_keys, width);
    ForEachPiece(context_.For(share.pieces * stride / kPerVector), share.ids(),
                 ids_per_task, [=](int64_t begin, int64_t end) {
                   const StandardFloats floats;
                   for (int piece = 1; piece < share.pieces; ++piece) {
                     const Total* __restrict more = totals + piece * stride;
                     for (int64_t i = begin * width; i < end * width; ++i) {
                       totals[i] = Reducer::Join(totals[i], more[i]);
                     }
                   }
                   Finish(share.low + begin, share.low + end,
                          totals + begin * width);
                 });
  }

  const int64_t row_bytes_;
  const Context context_;
  const Grouping& grouping_;
  const Ids ids_;
  const Reducer reducer_;
  const int64_t width_;
  Result* const reduced_;
};

void CopyPickedMembers(const ReduceRequest& request, const Context& context) {
  const Keys& data = request.data;
  const int64_t groups = request.grouping.groups;
  const auto picks = context.Allocate<int32_t>(groups);
  Reduce(context, request.grouping, MemberPicker(request.reduction), 1,
         picks.data())
      .Run();
  // Each round copies a run of members, and pads the empty groups after it.
  const int32_t* const last = picks.data() + groups;
  char* to = static_cast<char*>(request.reduced);
  for (const int32_t *begin = picks.data(), *end; begin < last; begin = end) {
    const int32_t* gap = std::find(begin, last, -1);
    end = std::find_if(gap, last, [](int32_t pick) { return pick >= 0; });
    WriteY(context, data, begin, gap - begin, nullptr, end - begin, {to});
    to += (end - begin) * data.inner * data.part_bytes;
  }
}

}  // namespace

template <typename Real>
void SumGatheredRows(const Context& context, const Grouping& grouping,
                     const GatheredRows<Real>& members, Real* sums) {
  const GatheredSum<Real> sum{{members.data}, members.rows, members.weights};
  Reduce(context, grouping, sum, members.width, sums).Run();
}

template void SumGatheredRows(const Context&, const Grouping&,
                              const GatheredRows<float>&, float*);
template void SumGatheredRows(const Context&, const Grouping&,
                              const GatheredRows<double>&, double*);

void RunReduce(const ReduceRequest& request, const Context& context) {
  if (request.shapes_agree && !*request.shapes_agree) RefuseShapes();
  if (PicksAMember(request.reduction)) {
    return CopyPickedMembers(request, context);
  }
  WithReducer(request.data, request.reduction, [&](auto reducer) {
    Reduce(context, request.grouping, reducer, request.data.inner,
           request.reduced)
        .Run();
  });
}

}  // namespace tf_unique::cpu
