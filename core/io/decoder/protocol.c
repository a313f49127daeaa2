#include "core/io/decoder/protocol.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>

typedef union {
    struct cmsghdr header;
    char space[CMSG_SPACE(sizeof(int))];
} Attachment;

void sl_decoded_clear(SlDecoded *decoded)
{
    g_clear_pointer(&decoded->values, g_variant_unref);
    g_clear_pointer(&decoded->bytes, g_free);
    decoded->size = 0;
}

static bool send_all(int socket, const void *bytes, int64_t size, int descriptor)
{
    Attachment attachment = {.header = {.cmsg_len = CMSG_LEN(sizeof descriptor),
                                        .cmsg_level = SOL_SOCKET,
                                        .cmsg_type = SCM_RIGHTS}};
    memcpy(CMSG_DATA(&attachment.header), &descriptor, sizeof descriptor);
    for (int64_t done = 0; done < size;) {
        struct msghdr message = {.msg_iov = &(struct iovec){(char *)bytes + done, size - done},
                                 .msg_iovlen = 1,
                                 .msg_control = &attachment,
                                 .msg_controllen =
                                     descriptor >= 0 && done == 0 ? sizeof attachment : 0};
        ssize_t sent = sendmsg(socket, &message, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            return false;
        done += MAX(sent, 0);
    }
    return true;
}

static bool receive_all(int socket, void *bytes, int64_t size, int *descriptor)
{
    for (int64_t done = 0; done < size;) {
        Attachment attachment;
        struct msghdr message = {.msg_iov = &(struct iovec){(char *)bytes + done, size - done},
                                 .msg_iovlen = 1,
                                 .msg_control = &attachment,
                                 .msg_controllen = descriptor ? sizeof attachment : 0};
        ssize_t got = recvmsg(socket, &message, 0);
        if (got == 0 || (got < 0 && errno != EINTR))
            return false;
        if (got > 0 && descriptor && CMSG_FIRSTHDR(&message))
            memcpy(descriptor, CMSG_DATA(&attachment.header), sizeof *descriptor);
        done += MAX(got, 0);
    }
    return true;
}

bool sl_message_send(int socket, int64_t code, int descriptor, const SlDecoded *content)
{
    g_autoptr(GVariant) boxed = g_variant_ref_sink(
        g_variant_new_variant(content->values ? content->values : g_variant_new("()")));
    SlMessageHeader header = {code, (int64_t)g_variant_get_size(boxed), content->size};
    return send_all(socket, &header, sizeof header, descriptor) &&
           send_all(socket, g_variant_get_data(boxed), header.values_size, -1) &&
           send_all(socket, content->bytes, content->size, -1);
}

SlDecoderStatus sl_message_receive(int socket, int64_t *code, int *descriptor, SlDecoded *content)
{
    SlMessageHeader header;
    if (!receive_all(socket, &header, sizeof header, descriptor))
        return SL_DECODER_DAMAGED;
    *code = header.code;
    g_autofree char *values = g_try_malloc(MAX(header.values_size, 1));
    content->bytes = g_try_malloc(MAX(header.bytes_size, 1));
    if (!values || !content->bytes)
        return SL_DECODER_OUT_OF_MEMORY;
    if (!receive_all(socket, values, header.values_size, NULL) ||
        !receive_all(socket, content->bytes, header.bytes_size, NULL))
        return SL_DECODER_DAMAGED;
    g_autoptr(GBytes) serialised = g_bytes_new_take(g_steal_pointer(&values), header.values_size);
    g_autoptr(GVariant) boxed =
        g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE_VARIANT, serialised, FALSE));
    content->values = g_variant_get_variant(boxed);
    content->size = header.bytes_size;
    return SL_DECODER_DONE;
}
