// One call from start to end. Each arrow is a folder:
//
//   keys -(words)-> words -(paths)-> groups -(sort)-> groups -(outputs)-> y

#include "kernels/cpu/unique.h"

#include <algorithm>
#include <cassert>

#include "kernels/cpu/index_of.h"
#include "kernels/cpu/members/members.h"
#include "kernels/cpu/outputs/outputs.h"
#include "kernels/cpu/runtime/parallel.h"
#include "kernels/cpu/scopes.h"
#include "kernels/cpu/sort/ordering.h"

namespace tf_unique::cpu {
namespace {

Groups FindGroups(const ScopeSteps& scope, const Call& call) {
  const Keys& keys = call.request.keys;
  if (keys.count == 0) return {};
  const auto words = Words::Pack(call.context, keys);
  return words ? scope.GroupWords(call, *words) : scope.GroupWideKeys(call);
}

void WriteResults(const ScopeSteps& scope, const Call& call,
                  const Groups& groups, const Segments& group_segments,
                  const Results& results) {
  const Context& context = call.context;
  const Request& request = call.request;
  const int64_t length = request.has_size() ? request.size : groups.count;
  const Keys& keys = request.keys;
  WriteY(context, keys, groups.first.data(), groups.count, request.fill, length,
         results);
  if (results.indices.data != nullptr) {
    ForEachIndex(context, length,
                 [to = results.indices, first = groups.first.data(),
                  count = groups.count](int64_t i) {
                   to.Set(i, i < count ? first[i] : 0);
                 });
  }
  if (results.count.data == nullptr) return;
  if (groups.count == keys.count && length == keys.count) {
    ForEachIndex(context, length,
                 [to = results.count](int64_t i) { to.Set(i, 1); });
  } else {
    scope.WriteCount(call, groups, group_segments, length, results.count);
  }
}

// A helper thread that is descheduled mid-task holds the call up for
// milliseconds, which is more than a small call could gain from it.
Context ContextFor(const Request& request, const Context& context) {
  const Keys& keys = request.keys;
  const bool is_small =
      keys.kind != Kind::kString && !request.sorted &&
      std::max({keys.count, request.size, keys.total_parts() / 4}) <=
          context.tuning.max_single_table_keys;
  return is_small ? context.Serial() : context;
}

void RunUnique(const Request& request, const Context& lent) {
  const Context context = ContextFor(request, lent);
  const ScopeSteps& scope = ScopeSteps::Of(request.scope);
  scope.Check(request);
  // With a size, a refusal comes before any work.
  Results results;
  if (request.has_size()) results = request.allocate_results(request.size);

  const int64_t count = request.keys.count;
  const IndexArray idx = request.idx;
  AdviseHugePages(idx.data, count * (idx.is_int64 ? 8 : 4));
  const bool needs_own_idx = scope.NeedsIdx(request) && !idx.AsInt32();
  const auto own_idx = context.Allocate<int32_t>(needs_own_idx ? count : 0);
  const Call call{context, request,
                  needs_own_idx ? own_idx.data() : idx.AsInt32()};

  Groups groups = FindGroups(scope, call);
  assert(groups.count <= count && (count == 0 || groups.first[0] == 0));
  const Segments group_segments = scope.DivideGroups(call, groups);
  if (request.sorted) {
    SortGroups(context, request.keys, group_segments, groups, call.idx);
  }

  if (!request.has_size()) results = request.allocate_results(groups.count);
  WriteResults(scope, call, groups, group_segments, results);
  if (idx.data != nullptr) scope.WriteIdx(call, group_segments);
}

void RunPadded(const PaddedRequest& padded, const Context& context) {
  Request request = padded.request;
  const int64_t room = request.keys.count;
  if (padded.true_key_count != nullptr) {
    request.keys.count = std::clamp<int64_t>(*padded.true_key_count, 0, room);
    Segments& rows = request.rows;
    if (rows.even_length > 0)
      rows.count = request.keys.count / rows.even_length;
  }
  if (request.keys.count == 0) request.idx = {};
  request.allocate_results = [&](int64_t length) {
    *padded.length = length;
    if (length == 0) return Results{};
    Results results = padded.results;
    results.y_padding = request.has_size() ? 0 : room - length;
    return results;
  };
  RunUnique(request, context);
}

}  // namespace

void Run(const AnyRequest& request, const Context& context) {
  context.tuning.AssertValid();
  std::visit(
      Overloaded{[&](const Request& r) { RunUnique(r, context); },
                 [&](const PaddedRequest& r) { RunPadded(r, context); },
                 [&](const ReduceRequest& r) { RunReduce(r, context); },
                 [&](const PositionsRequest& r) { RunPositions(r, context); },
                 [&](const IndexOfRequest& r) { RunIndexOf(r, context); }},
      request);
}

}  // namespace tf_unique::cpu
