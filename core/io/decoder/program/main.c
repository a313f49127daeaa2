/* slicelens-decoder: answers the requests of protocol.h until its socket closes. */
#include "core/io/decoder/program/jobs.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>

/* A library may trust a damaged length, or loop on it. So a job gets memory and processor time by
 * the size of its file and of its result. */
#define BASE_BYTES ((int64_t)256 << 20)
#define BYTES_PER_BYTE 16
#define BASE_SECONDS 5
#define BYTES_PER_SECOND 200000

static int64_t expected_bytes;

void sl_job_expect(int64_t size)
{
    struct rlimit limit;
    expected_bytes += CLAMP(size, 0, (int64_t)1 << 40);
    if (getrlimit(RLIMIT_DATA, &limit) == 0) {
        limit.rlim_cur =
            MIN(limit.rlim_max, (rlim_t)(BASE_BYTES + BYTES_PER_BYTE * expected_bytes));
        setrlimit(RLIMIT_DATA, &limit);
    }
    struct itimerval timer = {.it_value.tv_sec = BASE_SECONDS + expected_bytes / BYTES_PER_SECOND};
    setitimer(ITIMER_PROF, &timer, NULL);
}

G_GNUC_NORETURN static void give_up(SlDecoderStatus status)
{
    sl_message_send(STDIN_FILENO, status, -1, &(SlDecoded){0});
    _exit(EXIT_FAILURE);
}

uint8_t *sl_job_allocate(SlDecoded *result, int64_t size)
{
    sl_job_expect(size);
    result->size = size;
    result->bytes = g_try_malloc0(MAX(size, 1));
    if (!result->bytes)
        give_up(SL_DECODER_OUT_OF_MEMORY);
    return result->bytes;
}

bool sl_job_has_span(const SlJob *job, int64_t offset, int64_t size)
{
    return offset >= 0 && size >= 0 && size <= job->size - offset;
}

/* The file is mapped, since its descriptor shares one position with all other processes. */
static bool answer(void)
{
    static bool (*const jobs[])(const SlJob *, SlDecoded *) = {
        [SL_DECODE_BMP] = sl_decode_bmp,
        [SL_DECODE_CBF] = sl_decode_cbf,
        [SL_DECODE_DICOM_HEADER] = sl_decode_dicom_header,
        [SL_DECODE_DICOM_FRAME] = sl_decode_dicom_frame,
        [SL_DECODE_JPEG_XR] = sl_decode_jpeg_xr,
        [SL_DECODE_OLE_STREAMS] = sl_decode_ole_streams,
    };
    g_auto(SlDecoded) request = {0}, result = {0};
    int64_t code = 0;
    int descriptor = -1;
    struct stat status;
    if (sl_message_receive(STDIN_FILENO, &code, &descriptor, &request) != SL_DECODER_DONE ||
        code < 0 || code >= (int64_t)G_N_ELEMENTS(jobs) || fstat(descriptor, &status) != 0)
        return false;
    void *bytes = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    close(descriptor);
    if (bytes == MAP_FAILED)
        give_up(SL_DECODER_OUT_OF_MEMORY);
    expected_bytes = 0;
    sl_job_expect(status.st_size);
    if (!jobs[code](&(SlJob){bytes, status.st_size, request.values}, &result))
        give_up(SL_DECODER_DAMAGED);
    munmap(bytes, status.st_size);
    g_variant_take_ref(result.values);
    return sl_message_send(STDIN_FILENO, SL_DECODER_DONE, -1, &result);
}

int main(void)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    /* A scheduler signals every process of a job, and the reader may still want its answer. */
    (void)signal(SIGTERM, SIG_IGN);
    while (answer())
        continue;
    return EXIT_SUCCESS;
}
