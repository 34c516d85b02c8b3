#pragma once

__global__ void multiply_add(int* values, int factor, int term) {
    int& value = values[blockIdx.x * blockDim.x + threadIdx.x];
    value = value * factor + term;
}

template <class T = int>
T* zeros(size_t count) {
    T* values;
    OK(hipMalloc(&values, count * sizeof(T)));
    OK(hipMemset(values, 0, count * sizeof(T)));
    return values;
}

template <class T>
T fetch(const T* address) {
    T value;
    OK(hipMemcpy(&value, address, sizeof value, hipMemcpyDeviceToHost));
    return value;
}

inline hipStream_t new_stream(unsigned flags = hipStreamDefault) {
    hipStream_t stream;
    OK(hipStreamCreateWithFlags(&stream, flags));
    return stream;
}

inline hipEvent_t new_event(unsigned flags = hipEventDefault) {
    hipEvent_t event;
    OK(hipEventCreateWithFlags(&event, flags));
    return event;
}

inline void count_call(void* counter) {
    ++*static_cast<int*>(counter);
}
