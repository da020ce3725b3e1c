// The state of live series as a record.
#pragma once

#include "leaveout/conformal/online.hpp"
#include "saving/record.hpp"

namespace leaveout::conformal::online {

saving::Record saved_streams(const OnlineConformal& live);
OnlineConformal restore_streams(const saving::Record& record);

}  // namespace leaveout::conformal::online
