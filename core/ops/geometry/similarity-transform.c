#include "core/ops/geometry/similarity-transform.h"

SlDirection sl_direction_of(double degrees)
{
    double radians = fmod(degrees, 360) * SL_PI / 180;
    SlDirection direction = {cos(radians), sin(radians)};
    if (fmod(degrees, 90) == 0)
        return (SlDirection){round(direction.cosine), round(direction.sine)};
    return direction;
}

/* Rows count downwards, so the sine's signs are the reverse of the usual. */
SlSimilarity sl_similarity_chain(SlSimilarity first, SlSimilarity second)
{
    SlDirection turn = sl_direction_of(second.angle);
    return (SlSimilarity){
        remainder(first.angle + second.angle, 360),
        first.scale * second.scale,
        second.dx + second.scale * (turn.cosine * first.dx + turn.sine * first.dy),
        second.dy + second.scale * (turn.cosine * first.dy - turn.sine * first.dx),
    };
}

SlSimilarity sl_similarity_inverse(SlSimilarity move)
{
    return sl_similarity_chain((SlSimilarity){0, 1, -move.dx, -move.dy},
                               (SlSimilarity){-move.angle, 1 / move.scale, 0, 0});
}

void sl_similarity_apply(SlSimilarity move, SlWarpAffine *job)
{
    SlSimilarity back = sl_similarity_inverse(move);
    SlDirection turn = sl_direction_of(back.angle);
    double along = back.scale * turn.cosine, across = back.scale * turn.sine;
    double middle_x = (job->result_width - 1) / 2.0, middle_y = (job->result_height - 1) / 2.0;
    job->map = (SlAffine){
        .xx = along,
        .xy = across,
        .x0 = (job->width - 1) / 2.0 + back.dx - along * middle_x - across * middle_y,
        .yx = -across,
        .yy = along,
        .y0 = (job->height - 1) / 2.0 + back.dy + across * middle_x - along * middle_y,
    };
}
