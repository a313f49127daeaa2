core_sources += files(
  'embedded-recipe.c',
  'recipe-file.c',
  'sweep.c',
)
