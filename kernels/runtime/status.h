#pragma once

typedef enum {
    SL_OK,
    SL_CANCELLED,
    SL_OUT_OF_MEMORY,
    SL_DEVICE_LOST,
    SL_FAILED, /* only above the kernels, where a message comes with it */
} SlStatus;

#define SL_TRY(call)                                                                               \
    do {                                                                                           \
        SlStatus tried_status = (call);                                                            \
        if (tried_status != SL_OK)                                                                 \
            return tried_status;                                                                   \
    } while (0)
