#include "core/io/common/decoded-image.h"

#include "core/io/common/format.h"

typedef struct {
    SlSourceClass class;
    SlPicture picture;
} PictureState;

int64_t sl_picture_row_bytes(const SlPicture *picture)
{
    return picture->shape.x * picture->shape.c * (int64_t)sl_dtype_size(picture->storage.dtype);
}

bool sl_picture_allocate(SlPicture *picture, const char *path, GError **error)
{
    if (sl_shape_check(picture->shape, path, error))
        picture->pixels =
            sl_try_allocate(picture->shape.y, sl_picture_row_bytes(picture), path, error);
    return picture->pixels != NULL;
}

static bool read_picture(SlSource *source, SlBox box, float *samples, G_GNUC_UNUSED GError **error)
{
    const SlPicture *picture = &((const PictureState *)source->state)->picture;
    const uint8_t *first = picture->pixels + box.y.start * sl_picture_row_bytes(picture);
    int64_t count = box.y.count * picture->shape.x;
    for (int64_t c = 0; c < picture->shape.c; c++)
        sl_decode(picture->storage, first + c * sl_dtype_size(source->dtype), picture->shape.c,
                  count, samples + c * count);
    return true;
}

static void free_picture(void *data)
{
    PictureState *state = data;
    g_free(state->picture.pixels);
    g_free(state);
}

SlSource *sl_picture_to_source(SlPicture *picture, const char *format, const char *path)
{
    PictureState *state = g_new(PictureState, 1);
    *state = (PictureState){{format, read_picture, free_picture}, *picture};
    picture->pixels = NULL;
    SlSource *source = sl_source_new(&state->class, path, state);
    source->dtype = picture->storage.dtype;
    source->info.shape = picture->shape;
    sl_source_set_appearance(source, picture->shape.c >= 3);
    return source;
}
