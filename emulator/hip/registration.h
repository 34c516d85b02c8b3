// The device code that is compiled into a program, and the host addresses by which the program names its parts.
#pragma once

#include "hip/abi.h"

#include <span>

namespace emu::hip {

struct Function;

// These load the code when it is first needed.
Function& registered_function(const void* host_address);
std::span<u8> registered_variable(const void* host_address);
// For calls that take either a host address or a function of a module.
Function& function_named_by(const void* handle);

// They will be loaded afresh, with the initial values of their variables.
void unload_registered_modules();

} // namespace emu::hip
