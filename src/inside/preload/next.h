// What both preloaded libraries need to stand in for a function of the C library.
#pragma once

#include <dlfcn.h>

#define AGENTUSER_EXPORT extern "C" __attribute__((visibility("default")))

/// The definition that ours hides.
#define AGENTUSER_NEXT(function)                                                \
  [] {                                                                          \
    static const auto next =                                                    \
        reinterpret_cast<decltype(&::function)>(::dlsym(RTLD_NEXT, #function)); \
    return next;                                                                \
  }()
