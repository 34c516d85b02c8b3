// The names of HIP's error codes.
#include "hip/call.h"

#include <algorithm>

namespace emu::hip {
namespace {

struct ErrorText {
    u32 code;
    const char* name;
    const char* meaning = name; // given for the codes that a program can meet here
};

constexpr u32 unknown_error = 999;

constexpr ErrorText texts[] = {
    {0, "hipSuccess", "no error"},
    {1, "hipErrorInvalidValue", "invalid argument"},
    {2, "hipErrorOutOfMemory", "out of memory"},
    {3, "hipErrorNotInitialized"},
    {4, "hipErrorDeinitialized"},
    {5, "hipErrorProfilerDisabled"},
    {6, "hipErrorProfilerNotInitialized"},
    {7, "hipErrorProfilerAlreadyStarted"},
    {8, "hipErrorProfilerAlreadyStopped"},
    {9, "hipErrorInvalidConfiguration", "invalid launch configuration"},
    {12, "hipErrorInvalidPitchValue", "invalid pitch"},
    {13, "hipErrorInvalidSymbol", "invalid device symbol"},
    {17, "hipErrorInvalidDevicePointer"},
    {21, "hipErrorInvalidMemcpyDirection", "invalid direction of a copy"},
    {35, "hipErrorInsufficientDriver"},
    {52, "hipErrorMissingConfiguration", "the launch was not configured"},
    {53, "hipErrorPriorLaunchFailure"},
    {98, "hipErrorInvalidDeviceFunction", "invalid device function"},
    {100, "hipErrorNoDevice", "no device"},
    {101, "hipErrorInvalidDevice", "invalid device ordinal"},
    {200, "hipErrorInvalidImage", "invalid code object"},
    {201, "hipErrorInvalidContext", "invalid context"},
    {202, "hipErrorContextAlreadyCurrent"},
    {205, "hipErrorMapFailed"},
    {206, "hipErrorUnmapFailed"},
    {207, "hipErrorArrayIsMapped"},
    {208, "hipErrorAlreadyMapped"},
    {209, "hipErrorNoBinaryForGpu", "no code object for this device"},
    {210, "hipErrorAlreadyAcquired"},
    {211, "hipErrorNotMapped"},
    {212, "hipErrorNotMappedAsArray"},
    {213, "hipErrorNotMappedAsPointer"},
    {214, "hipErrorECCNotCorrectable"},
    {215, "hipErrorUnsupportedLimit", "unsupported limit"},
    {216, "hipErrorContextAlreadyInUse"},
    {217, "hipErrorPeerAccessUnsupported"},
    {218, "hipErrorInvalidKernelFile"},
    {219, "hipErrorInvalidGraphicsContext"},
    {300, "hipErrorInvalidSource"},
    {301, "hipErrorFileNotFound", "file not found"},
    {302, "hipErrorSharedObjectSymbolNotFound"},
    {303, "hipErrorSharedObjectInitFailed"},
    {304, "hipErrorOperatingSystem"},
    {400, "hipErrorInvalidHandle", "invalid resource handle"},
    {401, "hipErrorIllegalState", "not possible in this state"},
    {500, "hipErrorNotFound", "named symbol not found"},
    {600, "hipErrorNotReady", "device not ready"},
    {700, "hipErrorIllegalAddress"},
    {701, "hipErrorLaunchOutOfResources"},
    {702, "hipErrorLaunchTimeOut"},
    {704, "hipErrorPeerAccessAlreadyEnabled"},
    {705, "hipErrorPeerAccessNotEnabled"},
    {708, "hipErrorSetOnActiveProcess"},
    {709, "hipErrorContextIsDestroyed"},
    {710, "hipErrorAssert"},
    {712, "hipErrorHostMemoryAlreadyRegistered", "the memory is already registered"},
    {713, "hipErrorHostMemoryNotRegistered", "the memory is not registered"},
    {719, "hipErrorLaunchFailure", "launch failure"},
    {720, "hipErrorCooperativeLaunchTooLarge", "too many blocks in a cooperative launch"},
    {801, "hipErrorNotSupported", "operation not supported"},
    {900, "hipErrorStreamCaptureUnsupported", "not allowed during stream capture"},
    {901, "hipErrorStreamCaptureInvalidated", "an earlier error has spoilt the capture"},
    {902, "hipErrorStreamCaptureMerge", "two captures would be merged"},
    {903, "hipErrorStreamCaptureUnmatched", "the capture began in another stream"},
    {904, "hipErrorStreamCaptureUnjoined", "the capture has work that was not joined"},
    {905, "hipErrorStreamCaptureIsolation", "the capture would depend on work outside it"},
    {906, "hipErrorStreamCaptureImplicit", "the null stream would wait for a capturing stream"},
    {907, "hipErrorCapturedEvent", "the event was recorded in a capture"},
    {908, "hipErrorStreamCaptureWrongThread", "the capture began in another thread"},
    {910, "hipErrorGraphExecUpdateFailure", "the graph cannot be updated in this way"},
    {911, "hipErrorInvalidChannelDescriptor"},
    {912, "hipErrorInvalidTexture"},
    {999, "hipErrorUnknown", "unknown error"},
    {1052, "hipErrorRuntimeMemory"},
    {1053, "hipErrorRuntimeOther"},
};

const ErrorText& text_of(u32 code) {
    const auto* found = std::ranges::find(texts, code, &ErrorText::code);
    return found != std::end(texts) ? *found : text_of(unknown_error);
}

Error give_text(u32 code, const char** text, const char* ErrorText::* which) {
    store_if_wanted(text, text_of(code).*which);
    return text && text_of(code).code == code ? Error::success : Error::invalid_value;
}

} // namespace

extern "C" {

const char* hipGetErrorName(u32 code) {
    return text_of(code).name;
}

const char* hipGetErrorString(u32 code) {
    return text_of(code).meaning;
}

Error hipDrvGetErrorName(u32 code, const char** text) {
    return give_text(code, text, &ErrorText::name);
}

Error hipDrvGetErrorString(u32 code, const char** text) {
    return give_text(code, text, &ErrorText::meaning);
}

} // extern "C"

} // namespace emu::hip
