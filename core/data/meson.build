sanitizer_deps = []
if get_option('b_sanitize') == 'thread'
  sanitizer_deps = declare_dependency(
    link_with: static_library('glib-for-tsan', '../../build-aux/glib-for-tsan.c',
      dependencies: glib_deps),
    link_args: '-Wl,--wrap=' + ',--wrap='.join(['g_async_queue_pop', 'g_async_queue_push',
      'g_atomic_rc_box_release_full', 'g_cond_wait',
      'g_mutex_lock', 'g_mutex_unlock', 'g_thread_pool_free', 'g_thread_pool_new',
      'g_thread_pool_push']),
  )
endif

data_dep = declare_dependency(
  link_with: static_library('data',
    'base.c', 'file-set.c', 'findings.c', 'info.c', 'key.c', 'label-evidence.c', 'list.c', 'number.c', 'outline.c', 'partial-source.c', 'source.c',
    'class-list.c', 'mark.c', 'orientation.c', 'strokes.c', 'table.c',
    link_with: host_memory,
    include_directories: root_include,
    dependencies: glib_deps,
  ),
  include_directories: root_include,
  dependencies: [glib_deps, sanitizer_deps],
)
