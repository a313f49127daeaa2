#include "core/io/common/decoded-image.h"

#include "core/io/common/format.h"

typedef struct {
    SlSourceClass class;
    SlDecodedImage image;
} PictureState;

int64_t sl_decoded_image_row_bytes(const SlDecodedImage *image)
{
    return image->shape.x * image->shape.c * (int64_t)sl_dtype_size(image->storage.dtype);
}

bool sl_decoded_image_allocate(SlDecodedImage *image, const char *path, GError **error)
{
    if (sl_shape_check(image->shape, path, error))
        image->pixels =
            sl_try_allocate(image->shape.y, sl_decoded_image_row_bytes(image), path, error);
    return image->pixels != NULL;
}

static bool read_picture(SlSource *source, SlBox box, float *samples, G_GNUC_UNUSED GError **error)
{
    const SlDecodedImage *image = &((const PictureState *)source->state)->image;
    const uint8_t *first = image->pixels + box.y.start * sl_decoded_image_row_bytes(image);
    int64_t count = box.y.count * image->shape.x;
    for (int64_t c = 0; c < image->shape.c; c++)
        sl_decode(image->storage, first + c * sl_dtype_size(source->dtype), image->shape.c, count,
                  samples + c * count);
    return true;
}

static void free_picture(void *data)
{
    PictureState *state = data;
    g_free(state->image.pixels);
    g_free(state);
}

SlSource *sl_decoded_image_to_source(SlDecodedImage *image, const char *format, const char *path)
{
    PictureState *state = g_new(PictureState, 1);
    *state = (PictureState){{format, read_picture, free_picture, NULL}, *image};
    image->pixels = NULL;
    SlSource *source = sl_source_new(&state->class, path, state);
    source->dtype = image->storage.dtype;
    source->info.shape = image->shape;
    sl_source_set_appearance(source, image->shape.c >= 3);
    return source;
}
