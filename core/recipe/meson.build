core_sources += files(
  'embedded-recipe.c',
  'learning.c',
  'placement.c',
  'reads.c',
  'recipe-file.c',
  'recipe-words.c',
  'sweep.c',
)
