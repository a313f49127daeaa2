/* Writes CUDA from a formula's tree, in which nothing of the user's text is left but the bits of
 * its numbers, and compiles it with NVRTC, which is loaded at run time. */
#include "kernels/point/kernels.h"
#include "kernels/runtime/cuda/cuda.cuh"
#include "kernels/runtime/plan-cache.h"

#include <dlfcn.h>
#include <nvrtc.h>
#include <stdio.h>
#include <string>

#define NVRTC_FUNCTIONS(F)                                                                         \
    F(CreateProgram)                                                                               \
    F(DestroyProgram)                                                                              \
    F(CompileProgram)                                                                              \
    F(GetCUBINSize)                                                                                \
    F(GetCUBIN)                                                                                    \
    F(GetErrorString)

#define QUOTE(...) #__VA_ARGS__
#define EXPAND_AND_QUOTE(...) QUOTE(__VA_ARGS__)

namespace
{

static_assert(sizeof SlExpressionData::uniforms == SL_UNIFORMS * sizeof(float));

struct Library {
#define DECLARE(name) decltype(&nvrtc##name) name;
    NVRTC_FUNCTIONS(DECLARE)
    bool is_complete;
};

Library load_library()
{
    Library library = {};
    void *handle = dlopen("libnvrtc.so.13", RTLD_LAZY | RTLD_LOCAL);
    library.is_complete = handle != nullptr;
#define FIND(name)                                                                                 \
    library.is_complete = library.is_complete &&                                                   \
                          (library.name = (decltype(library.name))dlsym(handle, "nvrtc" #name));
    NVRTC_FUNCTIONS(FIND)
    return library;
}

const Library &nvrtc()
{
    static const Library library = load_library();
    return library;
}

/* A thread takes ROWS pixels of a column. */
constexpr int ROWS = 4;

const char *const OPENING = "struct Data {" EXPAND_AND_QUOTE(
    SL_EXPRESSION_DATA) "};\n"
                        "extern \"C\" __global__ void formula(Data d, unsigned across, unsigned "
                        "down) {\n"
                        "  int x = blockIdx.x % across * blockDim.x + threadIdx.x;\n"
                        "  int top = blockIdx.x / across % down * ROWS;\n"
                        "  unsigned plane = blockIdx.x / across / down;\n"
                        "  int slice = plane / d.channels, channel = plane % d.channels;\n"
                        "  if (x >= d.width) return;\n"
                        "  long long start = (long long)plane * d.width * d.height;\n"
                        "  const float *source = d.source + start;\n"
                        "  float results[ROWS];\n"
                        "  #pragma unroll\n"
                        "  for (int row = 0; row < ROWS; row++) {\n"
                        "    int y = min(top + row, d.height - 1), at = y * d.width + x;\n"
                        "    float t[TERMS];\n";
const char *const CLOSING = "    results[row] = t[TERMS - 1];\n"
                            "  }\n"
                            "  #pragma unroll\n"
                            "  for (int row = 0; row < ROWS; row++)\n"
                            "    if (top + row < d.height)\n"
                            "      d.result[start + (top + row) * d.width + x] = results[row];\n"
                            "}\n";

std::string value_of(const SlTerm &term)
{
    int bits;
    memcpy(&bits, &term.number, sizeof bits);
    switch (term.kind) {
    case SL_TERM_NUMBER:
        return "__int_as_float(" + std::to_string(bits) + ")";
    case SL_TERM_VALUE:
        return "source[at]";
    case SL_TERM_OTHER:
        return "d.other[slice * d.other_slice_stride + channel * d.other_channel_stride + at]";
    case SL_TERM_X:
        return "x";
    case SL_TERM_Y:
        return "d.first_y + y";
    case SL_TERM_Z:
        return "d.first_z + slice";
    case SL_TERM_CHANNEL:
        return "channel";
    case SL_TERM_UNIFORM:
        return "d.uniforms[" + std::to_string(term.uniform) + "]";
    case SL_TERM_AT:
        return "source[(int)fminf(fmaxf(y + roundf(q), 0), d.height - 1) * d.width +"
               " (int)fminf(fmaxf(x + roundf(p), 0), d.width - 1)]";
#define CASE(name, spelling, arity, value)                                                         \
    case SL_TERM_##name:                                                                           \
        return EXPAND_AND_QUOTE(value);
        SL_OPERATORS(CASE)
    }
    return "";
}

std::string write_source(const SlExpression *job)
{
    std::string source = "#define ROWS " + std::to_string(ROWS) + "\n#define TERMS " +
                         std::to_string(job->term_count) + "\n" + OPENING;
    for (int i = 0; i < job->term_count; i++) {
        const SlTerm &term = job->terms[i];
        source += "    {";
        for (int j = 0; term.kind >= SL_TERM_AT && j < 3; j++)
            source += std::string("float ") + "pqr"[j] + " = t[" +
                      std::to_string(term.operands[j]) + "];";
        source += "t[" + std::to_string(i) + "] = (float)(" + value_of(term) + ");}\n";
    }
    return source + CLOSING;
}

struct Compiled {
    cudaLibrary_t library;
    cudaKernel_t kernel; /* NULL until it is compiled */
};

/* No products are fused into sums, so that arithmetic rounds as on the CPU. */
SlStatus compile(SlDevice *device, const SlExpression *job, Compiled *compiled)
{
    int major = 0, minor = 0, index = sl_cuda(device)->index;
    SL_TRY(sl_cuda_check(device,
                         cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, index)));
    SL_TRY(sl_cuda_check(device,
                         cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, index)));
    std::string architecture = "--gpu-architecture=sm_" + std::to_string(10 * major + minor), code;
    const char *options[] = {architecture.c_str(), "--fmad=false", "--disable-warnings"};
    nvrtcProgram program = nullptr;
    size_t size = 0;
    nvrtcResult result = nvrtc().CreateProgram(&program, write_source(job).c_str(), "formula.cu", 0,
                                               nullptr, nullptr);
    if (result == NVRTC_SUCCESS)
        result = nvrtc().CompileProgram(program, std::size(options), options);
    if (result == NVRTC_SUCCESS)
        result = nvrtc().GetCUBINSize(program, &size);
    code.resize(size);
    if (result == NVRTC_SUCCESS)
        result = nvrtc().GetCUBIN(program, code.data());
    nvrtc().DestroyProgram(&program);
    if (result != NVRTC_SUCCESS) {
        snprintf(device->failure, sizeof device->failure, "%s", nvrtc().GetErrorString(result));
        return SL_DEVICE_LOST;
    }
    SL_TRY(sl_cuda_check(device, cudaLibraryLoadData(&compiled->library, code.data(), nullptr,
                                                     nullptr, 0, nullptr, nullptr, 0)));
    return sl_cuda_check(device,
                         cudaLibraryGetKernel(&compiled->kernel, compiled->library, "formula"));
}

void unload(SlDevicePlan *plan)
{
    if (cudaLibrary_t library = static_cast<Compiled *>(plan->state)->library)
        cudaLibraryUnload(library);
}

/* A key cannot hold the tree, so the plan starts empty. */
const SlPlanType COMPILED = {sizeof(Compiled), [](SlDevice *, SlDevicePlan *) { return SL_OK; },
                             unload};

} // namespace

bool sl_cuda_has_compiler(void)
{
    return nvrtc().is_complete;
}

SlStatus sl_cuda_expression(SlDevice *device, const SlExpression *job)
{
    SlPlanKey key = {};
    memcpy(key.sizes, job->digest, sizeof job->digest);
    SL_HELD_PLAN plan = nullptr;
    SL_TRY(sl_plan_acquire(&plan, device, &COMPILED, &key));
    auto *compiled = static_cast<Compiled *>(plan->state);
    if (!compiled->kernel)
        SL_TRY(compile(device, job, compiled));

    SlExpressionData data = job->data;
    SlTiles tiles = SlTiles::cover(data.width, data.height, SL_BLOCK_THREADS, ROWS);
    int64_t blocks = tiles.count((int64_t)data.slices * data.channels);
    if (blocks > INT32_MAX)
        return SL_OUT_OF_MEMORY;
    void *arguments[] = {&data, &tiles.across, &tiles.down};
    return sl_cuda_check(device,
                         cudaLaunchKernel(compiled->kernel, (unsigned)blocks, SL_BLOCK_THREADS,
                                          arguments, 0, sl_cuda(device)->stream));
}
