core_sources += files(
  'condition.c',
  'embedded-recipe.c',
  'learning.c',
  'placement.c',
  'reads.c',
  'recipe-file.c',
  'recipe-words.c',
  'sweep.c',
)
