// Functions of libamdhip64 that need no device.
#include "base/small_float.h"

namespace emu::hip {

// hipChannelFormatDesc
struct ChannelFormat {
    int bits[4];
    u32 kind;
};

extern "C" {

// Programs call it as they construct a texture reference, whether or not they use that.
ChannelFormat hipCreateChannelDesc(int x, int y, int z, int w, u32 kind) {
    return {{x, y, z, w}, kind};
}

// Host code from older compilers converts halves with these.
float __gnu_h2f_ieee(u16 bits) {
    return static_cast<float>(f16.decode(bits));
}

u16 __gnu_f2h_ieee(float value) {
    return f16.encode(value);
}

} // extern "C"

} // namespace emu::hip
