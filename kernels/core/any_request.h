// All that a device can be asked to do.

#ifndef KERNELS_CORE_ANY_REQUEST_H_
#define KERNELS_CORE_ANY_REQUEST_H_

#include <variant>

#include "kernels/core/bounded_call.h"
#include "kernels/core/lookup.h"
#include "kernels/core/members.h"
#include "kernels/core/request.h"

namespace tf_unique {

using AnyRequest = std::variant<Request, BoundedCall, ReduceRequest,
                                PositionsRequest, LookupRequest>;

}  // namespace tf_unique

#endif  // KERNELS_CORE_ANY_REQUEST_H_
